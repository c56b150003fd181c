// Mistakes in how a texture is sampled or a surface is reached. Those in a texel's value are with the loads.

#include <algorithm>
#include <array>

#include "oracles/causes/model_fitter.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

class Unit {
 public:
  explicit Unit(ModelFitter& fitter)
      : fitter_(fitter),
        asked_(*fitter.flat()),
        texture_(asked_.program.inputs[0]),
        memory_(texture_.texture.memory),
        dimensions_(asked_.input_views[0].shape.size() - (memory_ == TextureMemory::Layered ? 1 : 0)) {}

  void propose_offsets() {
    for (const auto& [text, offset] : {std::pair{"half a texel is added to ", 0.5},
                                       {"half a texel is taken from ", -0.5},
                                       {"a texel is added to ", 1.0},
                                       {"a texel is taken from ", -1.0}}) {
      // The last stands for every axis.
      for (std::size_t axis = 0; axis <= dimensions_; ++axis) {
        const std::string form =
            text + (axis == dimensions_ ? "each coordinate" : std::string(1, "xyz"[axis]));
        propose({"texel-offset", form}, [&, by = offset](Trial& flat) {
          shift(flat, axis, by, flat.texture.sampler.normalized_coordinates);
        });
        if (asked_.texture.sampler.normalized_coordinates)
          propose({"texel-offset", form + ", without normalizing it"},
                  [&, by = offset](Trial& flat) { shift(flat, axis, by, false); });
      }
    }
  }

  void propose_samplers() {
    for (const Address mode : {Address::Clamp, Address::Wrap, Address::Mirror, Address::Border}) {
      const std::string name =
          std::array{"wrap", "clamp", "mirror", "border"}.at(static_cast<std::size_t>(mode));
      for (unsigned axes = low_bits(dimensions_); axes > 0; --axes) {
        std::string form = "the mode is " + name + " along ";
        for (std::size_t axis = 0; axis < dimensions_; ++axis) form.append((axes >> axis) & 1U, "xyz"[axis]);
        propose({"texture-address-mode", form}, [&](Trial& flat) {
          for (std::size_t axis = 0; axis < dimensions_; ++axis) {
            if ((axes >> axis & 1U) != 0) flat.texture.sampler.address.at(axis) = mode;
          }
        });
      }
    }
    propose({"texture-address-mode", "the modes of x and y are swapped"},
            [](Trial& flat) { std::swap(flat.texture.sampler.address[0], flat.texture.sampler.address[1]); });
    propose({"texture-address-mode", "the border colour is zero"},
            [](Trial& flat) { flat.texture.sampler.border = {}; });
    if (dimensions_ == 1 && memory_ == TextureMemory::Array)
      propose({"texture-address-mode", "the border of the unused y is blended in"}, add_unused_axis);
    const auto flip = [&](const Proposal& proposal, bool Sampler::* setting) {
      propose({proposal.id, proposal.form + (asked_.texture.sampler.*setting ? " off" : " on")},
              [&](Trial& flat) { flat.texture.sampler.*setting ^= true; });
    };
    flip({"texture-coordinate-mode", "normalized coordinates are"}, &Sampler::normalized_coordinates);
    if (value_type(texture_) != Type::F32) return;
    flip({"texture-filter-mode", "filtering is"}, &Sampler::filters);
    if (memory_ == TextureMemory::Mipmapped)
      flip({"texture-filter-mode", "filtering between levels is"}, &Sampler::filters_levels);
    if (texture_.type == Type::U8) flip({"texture-srgb", "decoding is"}, &Sampler::srgb);
  }

  void propose_axes() {
    if (dimensions_ > 1)
      propose({"axes-confused", "x and y are swapped"},
              [](Trial& flat) { std::swap(flat.inputs[1], flat.inputs[2]); });
    if (dimensions_ > 2)
      propose({"axes-confused", "y and z are swapped"},
              [](Trial& flat) { std::swap(flat.inputs[2], flat.inputs[3]); });
    if (memory_ != TextureMemory::Layered && memory_ != TextureMemory::Mipmapped) return;
    propose({"texture-layer", "it is always the first"},
            [&](Trial& flat) { std::ranges::fill(flat.inputs[dimensions_ + 1], 0); });
    if (memory_ == TextureMemory::Layered) return;
    propose({"texture-layer", "the level is truncated"}, [&](Trial& flat) {
      for (Bits& level : flat.inputs[dimensions_ + 1])
        level = converted(Type::I32, Type::F32, converted(Type::F32, Type::I32, level));
    });
  }

  void propose_surfaces() {
    const auto size = std::int64_t{texture_.components} * size_of(texture_.type);
    const auto propose_x = [&](const std::string& form,
                               const std::function<std::int64_t(std::int64_t)>& change) {
      propose({"surface-x-unit", form}, [&](Trial& flat) {
        for (Bits& x : flat.inputs[1]) x = from_signed(Type::I32, change(to_signed(Type::I32, x)));
      });
    };
    propose_x("x counts texels, where bytes are wanted",
              [&](std::int64_t x) { return (x - (x < 0 ? size - 1 : 0)) / size; });
    propose_x("x is scaled by one channel's size only", [&](std::int64_t x) {
      return (x - (x < 0 ? texture_.components - 1 : 0)) / texture_.components;
    });
    propose_x("x is scaled to bytes twice", [&](std::int64_t x) { return x * size; });
    for (const Beyond beyond : {Beyond::Clamp, Beyond::Zero}) {
      propose({"texture-address-mode",
               beyond == Beyond::Clamp ? "places outside are clamped" : "places outside are not clamped"},
              [&](Trial& flat) { flat.program.inputs[0].texture.beyond = beyond; });
    }
  }

 private:
  void propose(const Proposal& proposal, const std::function<void(Trial&)>& change) {
    fitter_.propose_statement(proposal, [&](Trial& flat) {
      change(flat);
      return true;
    });
  }

  void shift(Trial& flat, std::size_t chosen, double texels, bool normalizes) const {
    for (std::size_t axis = 0; axis < dimensions_; ++axis) {
      if (chosen != axis && chosen != dimensions_) continue;
      const Type type = flat.program.inputs[axis + 1].type;
      const auto extent =
          static_cast<double>(flat.input_views[0].shape[flat.input_views[0].shape.size() - 1 - axis]);
      for (Bits& bits : flat.inputs[axis + 1]) {
        const double moved =
            decode(Type::F64, converted(type, Type::F64, bits)) + (texels / (normalizes ? extent : 1));
        bits = converted(Type::F64, type, round_to(Type::F64, moved));
      }
    }
  }

  // The hardware samples a row as a plane of height 1, at y = 0.
  static void add_unused_axis(Trial& flat) {
    flat.input_views[0] = dense_view({1, flat.input_views[0].shape[0]});
    flat.program.inputs.push_back({.type = Type::F32});
    flat.inputs.emplace_back(flat.count());
    flat.input_views.push_back(dense_view(flat.shape(), flat.input_views.size()));
  }

  ModelFitter& fitter_;
  const Trial& asked_;
  const Input& texture_;
  TextureMemory memory_;
  std::size_t dimensions_;
};

}  // namespace

void propose_textures(ModelFitter& fitter) {
  if (fitter.flat() == nullptr || (!fitter.is(kinds::sample) && !fitter.is(kinds::surface_write))) return;
  Unit unit(fitter);
  unit.propose_offsets();
  unit.propose_axes();
  fitter.flat()->program.inputs[0].route == Route::Surface ? unit.propose_surfaces()
                                                           : unit.propose_samplers();
}

}  // namespace lockstep::causes
