#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>

// What Lockstep does inside the process that holds a binding, without going through that binding.
namespace lockstep::probe {

// Zero or more is success. An error is the negative of CUDA's code, or of kSystemError plus an errno.
using Result = long long;
inline constexpr Result kSystemError = 100000;

inline Result system_error() { return -(kSystemError + errno); }

using Numbers = std::array<std::uint64_t, 4>;

struct Request {
  std::string_view word;
  Result (*answer)(const Numbers&);
};

std::span<const Request> process_requests();
std::span<const Request> driver_requests();

// Between this process's memory and the start of the memory file.
Result to_memory_file(const void* bytes, std::uint64_t size);
Result from_memory_file(void* bytes, std::uint64_t size);

}  // namespace lockstep::probe
