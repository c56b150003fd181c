#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include "base/letters.hpp"

// UUIDs as nvidia-smi prints them, and CUDA_VISIBLE_DEVICES takes them.
namespace lockstep::cuda {

inline constexpr std::string_view kCardPrefix = "GPU-";
inline constexpr std::string_view kSlicePrefix = "MIG-";

inline bool is_uuid(std::string_view text) {
  return text.starts_with(kCardPrefix) || text.starts_with(kSlicePrefix);
}

// A UUID or its start, however its letters were cased. Empty if the text is neither.
inline std::string uuid_in(const std::string& text) {
  const std::string lower = lower_case(text);
  for (const std::string_view prefix : {kCardPrefix, kSlicePrefix}) {
    if (lower.starts_with(lower_case(prefix)) && is_made_of(lower.substr(prefix.size()), "0123456789abcdef-"))
      return std::string(prefix) + lower.substr(prefix.size());
  }
  return "";
}

inline std::string uuid_text(std::string_view prefix, std::span<const std::uint8_t> bytes) {
  const auto part = [&](std::size_t from, std::size_t size) {
    return fmt::format("{:02x}", fmt::join(bytes.subspan(from, size), ""));
  };
  return fmt::format("{}{}-{}-{}-{}-{}", prefix, part(0, 4), part(4, 2), part(6, 2), part(8, 2), part(10, 6));
}

}  // namespace lockstep::cuda
