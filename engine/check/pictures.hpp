#pragma once

#include <string_view>

#include "base/files.hpp"
#include "images/picture.hpp"
#include "reports/result.hpp"

namespace lockstep {

// The folder, beside a report, for the pictures of failed cases.
inline constexpr std::string_view kPicturesFolder = "pictures";

struct PicturePair {
  Picture expected;
  Picture actual;
};

// Writes the two and their difference beside the report in `folder`, and lists them in the result.
void write_pictures(const PicturePair& pictures, const fs::path& folder, CaseResult& result);

}  // namespace lockstep
