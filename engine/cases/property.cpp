#include "engine/cases/property.hpp"

// Cases run on several threads, which rules out rc::check and rc::gen::exec: they keep their state in
// globals.

#include <array>
#include <bit>
#include <utility>

#include <rapidcheck.h>

#include "engine/inputs/values.hpp"
#include "oracles/floats/format.hpp"
#include "program/generated.hpp"

namespace lockstep {
namespace {

// RapidCheck's sizes, one for each draw. A draw is a launch; bulk values come from the `random` cases.
constexpr std::array kSizes{10, 40, 70, 100};

template <class Value, class Steps>
void for_any(Check& check, const rc::Gen<Value>& generator, const Steps& steps) {
  for (const int size : kSizes) steps(check, generator(rc::Random(check.random()), size).value());
}

// Below `limit`, however small the size.
rc::Gen<std::uint64_t> any_below(std::uint64_t limit) {
  return rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint64_t>(0, limit));
}

// From 1 to `most`, growing with the size.
rc::Gen<std::uint64_t> any_extent(std::uint64_t most) { return rc::gen::inRange<std::uint64_t>(1, most + 1); }

rc::Gen<Bits> any_value(Type type) {
  const Column edges = edge_values(type);
  const auto edge = rc::gen::map(any_below(edges.size()), [edges](std::uint64_t i) { return edges[i]; });
  if (is_float(type)) {
    const auto ratio = [type](std::int16_t numerator, std::uint64_t denominator) {
      return round_to(type, numerator / static_cast<double>(denominator));
    };
    const auto spread = [type](std::uint64_t index) { return spread_value(type, index); };
    return rc::gen::oneOf(edge, rc::gen::apply(ratio, rc::gen::arbitrary<std::int16_t>(), any_extent(16)),
                          rc::gen::map(any_below(UINT64_MAX), spread));
  }
  const auto sized = rc::gen::scale(width_of(type) / 64.0, rc::gen::arbitrary<std::int64_t>());
  return rc::gen::oneOf(any_below(width_of(type)),  // or else hardly any shift would be defined
                        rc::gen::map(sized, [type](std::int64_t value) { return from_signed(type, value); }),
                        edge);
}

using Row = std::array<Bits, 3>;

// Independent operands are hardly ever equal, adjacent, or nearly a multiple of each other. So half of the
// pairs have a = 0 to 3 times b, give or take one.
rc::Gen<Row> any_row(const Program& program) {
  const std::vector<Input>& inputs = program.inputs;
  const auto operand = [&](std::size_t n) {
    return n < inputs.size() ? any_value(inputs[n].type) : rc::gen::just(Bits{0});
  };
  const auto relate = [mask = mask_of(inputs[0].type)](Bits a, Bits b, Bits c, Bits relation) {
    return Row{relation < 12 ? a : ((b * (relation % 4)) + (relation / 4) - 4) & mask, b, c};
  };
  return rc::gen::apply(relate, operand(0), operand(1), operand(2), any_below(inputs.size() == 2 ? 24 : 1));
}

struct PaddedPicture {
  Picture picture;
  Padding padding;
};

rc::Gen<PaddedPicture> any_picture() {
  const auto frames = rc::gen::tuple(any_extent(37), any_extent(5), any_below(4), any_below(8));
  return rc::gen::mapcat(frames, [](const auto& frame) {
    // Narrow formats keep each channel's top bits, which small numbers would leave empty.
    const auto pixel = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint64_t>());
    const auto pixels = rc::gen::container<Column>(std::get<0>(frame) * std::get<1>(frame), pixel);
    return rc::gen::map(pixels, [frame](const Column& values) {
      const auto [width, height, offset, row] = frame;
      PaddedPicture drawn{{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)},
                          {offset, row}};
      for (const Bits bits : values) drawn.picture.pixels.push_back(std::bit_cast<Pixel>(bits));
      return drawn;
    });
  });
}

}  // namespace

Choose choices_from(std::uint64_t stream) {
  return [random = rc::Random(stream)](std::uint64_t limit) mutable {
    return any_below(limit)(random.split()).value();
  };
}

void for_any_operands(Check& check, const Program& program) {
  const auto rows = rc::gen::nonEmpty(
      rc::gen::scale(0.5, rc::gen::container<std::vector<Row>>(rc::gen::scale(2, any_row(program)))));
  for_any(check, rc::gen::pair(rows, any_below(4)), [&](Check& on, const auto& drawn) {
    std::vector<Column> columns(program.inputs.size());
    for (const Row& row : drawn.first) {
      for (std::size_t n = 0; n < columns.size(); ++n) columns[n].push_back(row[n]);
    }
    on.expect(with_padding(dense_trial(program, {drawn.first.size()}, std::move(columns)), {drawn.second}));
  });
}

void for_any_picture(Check& check, const std::function<void(Check&, const Picture&, const Padding&)>& steps) {
  for_any(check, any_picture(),
          [&](Check& on, const PaddedPicture& drawn) { steps(on, drawn.picture, drawn.padding); });
}

}  // namespace lockstep
