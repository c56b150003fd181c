#pragma once

#include <span>
#include <vector>

#include "backends/bindings/device.hpp"

namespace lockstep::cuda {

// A texture or a surface, with the memory behind it.
class DeviceTexture {
 public:
  DeviceTexture(Device& device, const TextureSetup& setup)
      : device_(device), binding_(device.binding()), setup_(setup) {}

  // The object for a kernel's parameter, or 0 for a texture reference, which is bound in `module` instead.
  // The buffer must outlive this.
  Handle make(const Input& input, const TensorView& view, const Buffer& buffer, Handle module,
              bool is_gathered);

  // What a surface holds now, and whether that differs from what it was made with.
  [[nodiscard]] Bytes read_surface() const;
  [[nodiscard]] bool has_changed() const;

  void give_back();

 private:
  Handle upload(std::span<const std::byte> bytes);
  Handle upload_pitched();
  Handle upload_array();
  [[nodiscard]] std::uint64_t unit(Attribute alignment) const;
  void require_within(std::uint64_t extent, Attribute limit) const;

  Device& device_;
  Binding& binding_;
  const TextureSetup& setup_;
  Shape shape_;
  std::span<const std::byte> texels_;
  TextureLayout layout_;
  Handle memory_ = 0;
  std::vector<Owned> owned_;
};

}  // namespace lockstep::cuda
