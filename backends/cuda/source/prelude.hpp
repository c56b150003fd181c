#pragma once

#include <string>
#include <string_view>

namespace lockstep::cuda {

// What goes before a module's kernels. `narrow` adds the floats of 8 and 16 bits, which need the toolkit's
// headers.
std::string prelude(bool for_host, bool narrow = false);

// The kernel that digests results, and its name.
std::string digest_kernel();
inline constexpr std::string_view kDigestKernelName = "ls_digest";

}  // namespace lockstep::cuda
