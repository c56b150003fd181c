#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "harness/cli/options.hpp"

// How users and CTest name a machine's cards.
namespace lockstep {

// By its number, or the start of its UUID. There must be some cards. Throws an Error.
cuda::Card card_named(const std::string& name, const std::vector<cuda::Card>& cards);

// The one that CTest gave this test, as a resource of the type `gpus`. Throws an Error if it is not there.
std::optional<cuda::Card> card_from_ctest(const std::vector<cuda::Card>& cards);

// `lockstep cards`
Action declare_cards(Declarer& add);

}  // namespace lockstep
