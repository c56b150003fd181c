// The texture unit. docs/textures.md derives each bound.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/statements/surfaces.hpp"

namespace lockstep {
namespace {

constexpr double kWeights = 256;

// Of a normalized coordinate.
constexpr double kCoordinateError = 0x1p-20;

// A decoded sRGB value is rounded to 8 significant bits, and cut to those of the largest in a blend.
constexpr double kSrgbError = 0x1p-8;
constexpr double kSrgbBlendError = 0x1p-7;

constexpr std::int64_t kBorder = -1;

// A position along one axis: a texel, and the weight of the next one.
struct TexelPosition {
  std::int64_t texel = 0;
  double weight = 0;

  bool operator==(const TexelPosition&) const = default;
};

using TexelPositions = std::array<TexelPosition, 3>;

// Two, if the documents leave a choice.
struct Choices {
  TexelPosition low;
  TexelPosition high;
};

std::int64_t addressed(std::int64_t texel, std::int64_t extent, Address mode) {
  const std::int64_t folded = ((texel % (2 * extent)) + (2 * extent)) % (2 * extent);
  switch (mode) {
    case Address::Wrap: return folded % extent;
    case Address::Mirror: return folded < extent ? folded : (2 * extent) - 1 - folded;
    case Address::Border: return texel >= 0 && texel < extent ? texel : kBorder;
    case Address::Clamp: break;
  }
  return std::clamp<std::int64_t>(texel, 0, extent - 1);
}

// A weight is rounded to the nearest 256th. No document says which way a half goes.
Choices between_texels(double position, double error) {
  const auto footing = [](double steps) {
    const double texel = std::floor(steps / kWeights);
    return TexelPosition{static_cast<std::int64_t>(texel), (steps / kWeights) - texel};
  };
  return {footing(std::ceil(((position - error) * kWeights) - 0.5)),
          footing(std::floor(((position + error) * kWeights) + 0.5))};
}

// Bit n of `corner` takes the next texel along axis n. An axis that is not there has no weight.
double weight_of(const TexelPositions& positions, unsigned corner) {
  double weight = 1;
  for (std::size_t axis = 0; axis < positions.size(); ++axis)
    weight *= (corner >> axis & 1U) != 0 ? positions.at(axis).weight : 1 - positions.at(axis).weight;
  return weight;
}

// The most weight that can go to other texels, among that many, if each product of weights is rounded too.
// Every further factor doubles the products, and each of those gains or loses half a 256th.
double weight_moved(unsigned texels, double share) {
  return ((2 * texels) - (share == 1 ? 4 : 2)) / (4 * kWeights);
}

// The least and the most that a value may be.
struct Range {
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  void cover(double value, double slack = 0) {
    low = std::min(low, value - slack);
    high = std::max(high, value + slack);
  }
};

class Unit {
 public:
  explicit Unit(const Task& task)
      : task_(task),
        input_(task.table_input()),
        setup_(task.texture),
        sampler_(setup_.sampler),
        layered_(input_.texture.memory == TextureMemory::Layered),
        dimensions_(task_.table_shape.size() - (layered_ ? 1 : 0)),
        gathers_(task.operation().name == "sample_corners") {
    for (unsigned level = 0; level < setup_.levels; ++level)
      levels_.push_back({shape_of_level(task.table_shape, level), start_of_level(task.table_shape, level)});
  }

  void answer(std::uint64_t element, Accepted& result) {
    element_ = element;
    if (!is_in_reach()) {
      result.marks[element] = mark::unjudged(mark::kNoBound);
      return;
    }
    for (unsigned c = 0; c < result.components; ++c) {
      channel_ = gathers_ ? task_.statement.operands[0].component : c;
      at_ = (element * result.components) + c;
      if ((sampler_.filters && !gathers_) || sampler_.filters_levels || is_decoded()) {
        blend(result);
      } else {
        pick(c, result);
      }
    }
  }

 private:
  struct Level {
    Shape shape;
    std::uint64_t start;
  };

  [[nodiscard]] double operand(std::size_t n) const {
    const Bits bits = task_.operands[n + 1].right[element_];
    const Type type = task_.operands[n + 1].type;
    return is_float(type) ? decode(type, bits) : static_cast<double>(to_signed(type, bits));
  }

  [[nodiscard]] bool is_decoded() const { return sampler_.srgb && channel_ != 3; }

  // Nothing is promised of a layer or a linear place that is not there, or of coordinates that are huge.
  [[nodiscard]] bool is_in_reach() const {
    for (std::size_t n = 0; n + 1 < task_.operands.size(); ++n) {
      if (!(std::fabs(operand(n)) < 0x1p22)) return false;
    }
    if (!layered_ && input_.texture.memory != TextureMemory::Linear) return true;
    const double place = operand(layered_ ? dimensions_ : 0);
    return place >= 0 && place < static_cast<double>(task_.table_shape[0]);
  }

  [[nodiscard]] Choices choices(std::size_t axis, const Level& level) const {
    const auto extent = static_cast<double>(level.shape[level.shape.size() - 1 - axis]);
    const double scale = sampler_.normalized_coordinates ? extent : 1;
    const double position = operand(axis) * scale;
    const double error = sampler_.normalized_coordinates ? extent * kCoordinateError : 0;
    if (sampler_.filters || gathers_) return between_texels(position - 0.5, error);
    return {{static_cast<std::int64_t>(std::floor(position - error))},
            {static_cast<std::int64_t>(std::floor(position + error))}};
  }

  void for_each_choice(const Level& level, const auto& visit) const {
    std::array<Choices, 3> all{};
    unsigned open = 0;
    for (std::size_t axis = 0; axis < dimensions_; ++axis) {
      all.at(axis) = choices(axis, level);
      if (all.at(axis).low != all.at(axis).high) open |= 1U << axis;
    }
    for (unsigned which = open;; which = (which - 1) & open) {
      TexelPositions positions;
      for (std::size_t axis = 0; axis < 3; ++axis)
        positions.at(axis) = (which >> axis & 1U) != 0 ? all.at(axis).high : all.at(axis).low;
      visit(positions);
      if (which == 0) return;
    }
  }

  [[nodiscard]] Bits texel(const Level& level, const TexelPositions& positions, unsigned corner) const {
    auto place = layered_ ? static_cast<std::uint64_t>(operand(dimensions_)) : 0;
    for (std::size_t axis = dimensions_; axis-- > 0;) {
      const std::uint64_t extent = level.shape[level.shape.size() - 1 - axis];
      Address mode = sampler_.address.at(axis);
      if (!sampler_.normalized_coordinates && mode != Address::Border) mode = Address::Clamp;
      const std::int64_t along = addressed(positions.at(axis).texel + (corner >> axis & 1U),
                                           static_cast<std::int64_t>(extent), mode);
      if (along == kBorder)
        return is_float(task_.type) ? round_to(Type::F32, sampler_.border.at(channel_)) : 0;
      place = (place * extent) + static_cast<std::uint64_t>(along);
    }
    return fetch_texel(input_,
                       task_.operands[0].right[((level.start + place) * input_.components) + channel_]);
  }

  [[nodiscard]] Choices level_choices() const {
    if (input_.texture.memory != TextureMemory::Mipmapped) return {};
    const double level = std::clamp(operand(dimensions_), 0.0, setup_.levels - 1.0);
    // No document says how a level is rounded to its 8 bits.
    const double low = std::floor(level * kWeights) / kWeights;
    const double high = std::ceil(level * kWeights) / kWeights;
    if (sampler_.filters_levels) return {between_texels(low, 0).low, between_texels(high, 0).high};
    return {{static_cast<std::int64_t>(std::ceil(low - 0.5))},
            {static_cast<std::int64_t>(std::floor(high + 0.5))}};
  }

  // One texel, bit for bit.
  void pick(unsigned corner, Accepted& result) const {
    constexpr std::array kCorners{0b10U, 0b11U, 0b01U, 0b00U};
    Column found;
    const auto [low, high] = level_choices();
    for (std::int64_t level = low.texel; level <= high.texel; ++level) {
      const Level& chosen = levels_.at(static_cast<std::size_t>(level));
      for_each_choice(chosen, [&](const TexelPositions& positions) {
        found.push_back(texel(chosen, positions, gathers_ ? kCorners.at(corner) : 0));
      });
    }
    result.right[at_] = found[0];
    result.marks[element_] |= mark::of_value(task_.type, found[0], true);
    for (const Bits other : std::span(found).subspan(1))
      result.others.push_back({at_, ValueRange::of(task_.type, other)});
  }

  [[nodiscard]] double value_of(Bits texel) const {
    const double value = decode(Type::F32, texel);
    if (!is_decoded()) return value;
    return value <= 0.04045 ? value / 12.92 : std::pow((value + 0.055) / 1.055, 2.4);
  }

  // How far rounding can move one texel, or a blend of several, of at most that size.
  [[nodiscard]] double rounding_of(double size, bool is_blend) const {
    if (is_decoded()) return (size * (kSrgbError + (is_blend ? kSrgbBlendError : 0))) + 0x1p-16;
    if (is_integer(input_.type)) return is_signed_integer(input_.type) ? 0x1p-15 : 0x1p-16;
    if (!is_blend) return 0;
    return size * (input_.type == Type::F32 ? 0x1p-23 : 0x1p-11);
  }

  // One level's part in a blend, which has that share of the weight.
  [[nodiscard]] Range part_of(const Level& level, double share, bool& is_plain) const {
    Range part;
    for_each_choice(level, [&](const TexelPositions& positions) {
      Range texels;
      double sum = 0;
      double below = 0;
      bool weights_are_exact = true;
      unsigned used = 0;
      for (unsigned corner = 0; corner < 1U << dimensions_; ++corner) {
        const double weight = share * weight_of(positions, corner);
        if (weight == 0) continue;
        const Bits bits = texel(level, positions, corner);
        const double value = value_of(bits);
        is_plain &= mark::of_value(Type::F32, bits, true) == 0;
        sum += weight * value;
        texels.cover(value);
        // The lowest code may be clamped to -1 only after it is blended.
        if (is_signed_integer(input_.type) && value == -1) {
          const double step = 1 / static_cast<double>(largest_of(input_.type));
          below += weight * step;
          texels.cover(value - step);
        }
        weights_are_exact &= weight * kWeights == std::floor(weight * kWeights);
        ++used;
      }
      const double slack = (weights_are_exact ? 0 : weight_moved(used, share) * (texels.high - texels.low)) +
                           rounding_of(std::max(-texels.low, texels.high), used != 1 || share != 1);
      part.cover(sum, slack);
      part.cover(sum - below, slack);
    });
    return part;
  }

  void blend(Accepted& result) const {
    Range whole;
    bool is_plain = true;
    const auto [low, high] = level_choices();
    for (const TexelPosition& level : {low, high}) {
      const auto first = static_cast<std::size_t>(level.texel);
      const Range near = part_of(levels_.at(first), 1 - level.weight, is_plain);
      const Range far =
          level.weight == 0 ? Range{0, 0} : part_of(levels_.at(first + 1), level.weight, is_plain);
      whole.cover(near.low + far.low);
      whole.cover(near.high + far.high);
      if (low == high) break;
    }
    // What filtering makes of an infinity, a NaN or a subnormal is not documented.
    if (!is_plain) result.marks[element_] |= mark::unjudged(mark::kNoBound);
    const double middle = (whole.low + whole.high) / 2;
    const Bits bits = result.right[at_] = round_to(Type::F32, middle);
    result.tolerances.resize(result.right.size());
    // A distance, however small, also lets a zero have either sign.
    result.tolerances[at_] = {.bits = bits,
                              .offset = (middle - decode(Type::F32, bits)) / ulp_of(Type::F32, bits),
                              .distance = std::max(whole.high - middle, std::numeric_limits<double>::min())};
  }

  const Task& task_;
  const Input& input_;
  const TextureSetup& setup_;
  const Sampler& sampler_;
  bool layered_;
  std::size_t dimensions_;
  bool gathers_;
  std::vector<Level> levels_;

  std::uint64_t element_ = 0;
  std::uint64_t at_ = 0;
  unsigned channel_ = 0;
};

void read_surface(Task& task) {
  if (!require_no_trap(task)) return;
  const Accepted& surface = task.operands[0];
  for (std::uint64_t i = 0; i < task.count(); ++i) {
    const std::optional<std::uint64_t> texel = texel_at(task, i);
    if (!texel) continue;
    task.result.marks[i] = surface.marks[*texel];
    for (unsigned c = 0; c < surface.components; ++c) {
      task.result.right[(i * surface.components) + c] = surface.right[(*texel * surface.components) + c];
      task.result.also_accept((i * surface.components) + c, surface, (*texel * surface.components) + c);
    }
  }
}

void answer(Task& task) {
  if (task.table_input().route == Route::Surface) {
    read_surface(task);
    return;
  }
  for (std::size_t n = 0; n < task.operands.size(); ++n) task.require_exact(n);
  Unit unit(task);
  for (std::uint64_t element = 0; element < task.count() && task.is_safe; ++element)
    unit.answer(element, task.result);
  // A component that is picked may lie beside one that is blended.
  for (std::size_t at = 0; at < task.result.tolerances.size(); ++at)
    task.result.tolerances[at].bits = task.result.right[at];
}

Sources depends_on(const Task& task, std::uint64_t element) {
  return {{element}, run_of(0, element_count(task.table_shape))};
}

}  // namespace

constinit const StatementMeaning meanings::sample{
    .answer = answer,
    .depends_on = depends_on,
    .why_unsafe = "a coordinate may be outside its surface, or may have several values"};

}  // namespace lockstep
