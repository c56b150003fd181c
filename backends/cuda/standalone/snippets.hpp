#pragma once

#include <string>
#include <string_view>

// A stand-alone program holds only the helpers that it uses. So the prelude and support.cuh are divided into
// snippets, each of which runs from a line of one of these forms to the next:
//
//   // @snippet NAME... [needs NAME...]
//   // @always
//
// The first is kept if one of its names is used, and then brings in the snippets that it needs. A name may
// have a `*`, and several snippets may share one, as overloads do. A need that no snippet offers is taken to
// be built into the compiler. What follows `@always` is kept in any case, and needs whatever it names.
namespace lockstep::cuda {

// The snippets of `helpers` that the code in `user` needs, in their order. Text before the first is left out,
// and so is the dead branch of each #ifdef or #ifndef that asks for __CUDA_ARCH__ or a name that starts with
// LS_.
std::string needed_part(std::string_view helpers, std::string_view user, bool is_device_code);

}  // namespace lockstep::cuda
