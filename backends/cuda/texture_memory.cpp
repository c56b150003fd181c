#include "backends/cuda/texture_memory.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <fmt/core.h>

#include "backends/backend.hpp"
#include "backends/cuda/source/lowered.hpp"

namespace lockstep::cuda {
namespace {

// Of dense texels, or of rows that lie `row_stride` texels apart.
TextureLayout shaped(TextureLayout layout, Shape shape, std::uint64_t row_stride = 0) {
  if (layout.memory == TextureMemory::Layered && shape.size() == 2) shape.insert(shape.begin() + 1, 0);
  shape.insert(shape.begin(), 3 - shape.size(), 0);
  layout.depth = shape[0];
  layout.height = shape[1];
  layout.width = shape[2];
  layout.pitch = std::max(row_stride, layout.width) * layout.texel_bytes();
  return layout;
}

}  // namespace

Handle DeviceTexture::make(const Input& input, const TensorView& view, const Buffer& buffer, Handle module,
                           bool is_gathered) {
  shape_ = view.shape;
  const std::int64_t row_stride = shape_.size() == 2 ? view.strides[0] : 0;
  if (row_stride < 0) throw NoResult(NoResult::Kind::Unsupported, "a texture's rows cannot run backwards");
  if (shape_.size() == 2 && shape_[0] > 1 && std::cmp_less(row_stride, shape_[1]) &&
      input.texture.memory != TextureMemory::Linear)
    throw NoResult(NoResult::Kind::Unsupported, "a texture's rows cannot overlap");
  layout_ = shaped({.memory = input.texture.memory,
                    .type = input.type,
                    .components = input.components,
                    .normalized = input.texture.normalized,
                    .levels = input.texture.memory == TextureMemory::Mipmapped ? setup_.levels : 1,
                    .sampler = setup_.sampler,
                    .is_surface = input.route == Route::Surface,
                    .is_gathered = is_gathered},
                   shape_, static_cast<std::uint64_t>(row_stride));
  texels_ = std::span(buffer.bytes).subspan(view.offset * layout_.texel_bytes());
  if (layout_.memory == TextureMemory::Linear) {
    layout_ = shaped(layout_, {texels_.size() / layout_.texel_bytes()});
    memory_ = upload(texels_);
  } else {
    memory_ = layout_.memory == TextureMemory::Pitched ? upload_pitched() : upload_array();
  }

  Handle object = 0;
  if (input.texture.reference_arch != 0) {
    device_.check(binding_.bind_reference(module, std::string(kReferenceName), layout_, memory_),
                  "binding the texture reference");
  } else if (layout_.is_surface) {
    device_.check(binding_.create_surface(memory_, object), "creating the surface");
    owned_.emplace_back(binding_, &Binding::destroy_surface, object);
  } else {
    device_.check(binding_.create_texture(layout_, memory_, object), "creating the texture");
    owned_.emplace_back(binding_, &Binding::destroy_texture, object);
  }
  return object;
}

Bytes DeviceTexture::read_surface() const {
  Bytes texels(element_count(shape_) * layout_.texel_bytes());
  device_.check(binding_.download_array(texels.data(), memory_, layout_), "copying from the array");
  return texels;
}

bool DeviceTexture::has_changed() const {
  const Bytes now = read_surface();
  return !std::ranges::equal(now, texels_.first(now.size()));
}

// Textures go before the memory that they read.
void DeviceTexture::give_back() {
  for (; !owned_.empty(); owned_.pop_back()) device_.give_back(owned_.back());
}

std::uint64_t DeviceTexture::unit(Attribute alignment) const {
  return setup_.is_misaligned ? layout_.texel_bytes() : device_.attribute(alignment);
}

Handle DeviceTexture::upload(std::span<const std::byte> bytes) {
  const std::uint64_t before = setup_.offset == 0 ? 0 : setup_.offset * unit(Attribute::TextureAlignment);
  const Handle address = owned_.emplace_back(device_.allocate(before + bytes.size())).get() + before;
  device_.check(binding_.upload(address, bytes), "copying to the device");
  return address;
}

// Widens the pitch to one that the card takes.
Handle DeviceTexture::upload_pitched() {
  layout_.height = std::max<std::uint64_t>(layout_.height, 1);
  require_within(layout_.width, Attribute::PitchedTextureWidth);
  require_within(layout_.height, Attribute::PitchedTextureHeight);
  const std::uint64_t alignment = device_.attribute(Attribute::TexturePitchAlignment);
  const std::uint64_t given =
      std::exchange(layout_.pitch, ((layout_.pitch + alignment - 1) / alignment * alignment) +
                                       (setup_.row_padding * unit(Attribute::TexturePitchAlignment)));
  Bytes rows(layout_.pitch * layout_.height);
  for (std::uint64_t y = 0; y < layout_.height; ++y)
    std::memcpy(&rows[y * layout_.pitch], &texels_[y * given], layout_.row_bytes());
  return upload(rows);
}

Handle DeviceTexture::upload_array() {
  require_within(layout_.width, layout_.height == 0 ? Attribute::Texture1dWidth : Attribute::Texture2dWidth);
  require_within(layout_.height, Attribute::Texture2dHeight);
  const bool has_levels = layout_.memory == TextureMemory::Mipmapped;
  Handle whole = 0;
  device_.check(binding_.create_array(layout_, whole), "creating the array");
  owned_.emplace_back(binding_, has_levels ? &Binding::destroy_mipmap : &Binding::destroy_array, whole);
  for (unsigned level = 0; level < layout_.levels; ++level) {
    Handle array = whole;
    if (has_levels) device_.check(binding_.find_level(whole, level, array), "finding a mipmap's level");
    device_.check(
        binding_.upload_array(array, has_levels ? shaped(layout_, shape_of_level(shape_, level)) : layout_,
                              &texels_[start_of_level(shape_, level) * layout_.texel_bytes()]),
        "copying to the array");
  }
  return whole;
}

void DeviceTexture::require_within(std::uint64_t extent, Attribute limit) const {
  if (const std::uint64_t most = device_.attribute(limit); extent > most) {
    throw NoResult(NoResult::Kind::Skipped,
                   fmt::format("the texture is {} texels across, and this card allows {}", extent, most));
  }
}

}  // namespace lockstep::cuda
