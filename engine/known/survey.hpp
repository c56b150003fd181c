#pragma once

#include <array>
#include <optional>

#include "engine/trial/outcome.hpp"

// A case's own values are too few to show where a rare fault ends, and its random ones change with the seed.
// So a failing program is also run on tens of thousands of values that are always the same. Users store their
// fingerprints, so they must never change.
namespace lockstep {

// A case with random inputs is also run under these, since its lengths, views or errors may matter.
inline constexpr std::array<std::uint64_t, 3> kSurveySeeds{0x5eed0001, 0x5eed0002, 0x5eed0003};

// Whether it is one element-wise expression on plain arrays, indices and constants.
bool can_be_surveyed(const Trial& trial);

// Launch number `n` of a survey, with the trial's program and scalars. Nothing after the last.
std::optional<Trial> survey_launch(const Trial& like, unsigned n);

}  // namespace lockstep
