#include "images/stb.hpp"

#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/error.hpp"

namespace {

// stb's allocator takes no context.
thread_local std::uint8_t current_poison = 0;

[[maybe_unused]] void* allocate_poisoned(std::size_t size) {
  void* memory = std::malloc(size);
  return memory == nullptr ? nullptr : std::memset(memory, current_poison, size);
}

}  // namespace

#define STBI_ONLY_JPEG
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_MALLOC allocate_poisoned
#define STBI_REALLOC std::realloc
#define STBI_FREE std::free
#define STBI_ASSERT(condition)  // A damaged file can break its assertions, and must not abort the program.
#define STB_IMAGE_STATIC
#ifndef __clang_analyzer__  // Its findings in stb are not ours to mend.
#define STB_IMAGE_IMPLEMENTATION
#endif
#include <stb_image.h>

namespace lockstep {

std::vector<std::uint8_t> stb_decode_jpeg(std::string_view file, std::uint8_t poison) {
  current_poison = poison;
  int width = 0;
  int height = 0;
  const std::unique_ptr<stbi_uc, decltype(&stbi_image_free)> samples(
      stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), static_cast<int>(file.size()),
                            &width, &height, nullptr, STBI_rgb_alpha),
      stbi_image_free);
  if (!samples) throw Error("the JPEG is damaged or of an unsupported kind");
  return {samples.get(), samples.get() + (std::size_t{STBI_rgb_alpha} * width * height)};
}

}  // namespace lockstep
