#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::cuda {

// What only some kernels need. Folds take CUB, on a card.
enum class Helpers : std::uint8_t { None, Folds, Atomics, Both };

constexpr bool has_folds(Helpers helpers) { return helpers == Helpers::Folds || helpers == Helpers::Both; }

// What goes before a module's kernels. `narrow` adds the floats of 8 and 16 bits, which need the toolkit's
// headers.
std::string prelude(bool for_host, bool narrow = false, Helpers helpers = Helpers::None);

// What CUDA C++ has built in, for a text that is compiled for the CPU with none of our helpers.
std::string host_builtins();

// The kernel that digests results, and its name.
std::string digest_kernel();
inline constexpr std::string_view kDigestKernelName = "ls_digest";

}  // namespace lockstep::cuda
