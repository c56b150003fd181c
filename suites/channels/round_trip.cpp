#include "suites/channels/round_trip.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "images/levels.hpp"

namespace lockstep {
namespace {

// A large picture goes through in bands of rows, since a pixel in flight takes some 200 bytes.
constexpr std::uint64_t kBandPixels = 1U << 18U;

// The picture as the format holds it.
Picture quantized(Picture picture, const PixelFormat& format) {
  for (Pixel& pixel : picture.pixels) {
    Pixel held{0, 0, 0, kFullLevel};
    for (const Field& field : format.fields)
      held.at(field.channel) = level(field.code_in(pixel), field.largest());
    pixel = held;
  }
  return picture;
}

// Paints the wrong channels of one band over the right picture: the planes' if there, or else the result's.
void paint_mismatches(std::span<Pixel> band, const Pipeline& way, const Outcome& split, const Column& packed,
                      const Column& joined) {
  for (std::size_t f = 0; f < way.format->fields.size(); ++f) {
    const Field& field = way.format->fields[f];
    for (std::uint64_t i = 0; i < band.size(); ++i) {
      const bool plane_wrong = split.actual[f][i] != split.expected.outputs[f].right[i];
      const Bits code = plane_wrong ? way.plane_code(split.actual[f][i], f) : way.packed_code(joined, i, f);
      if (!plane_wrong && code == way.packed_code(packed, i, f)) continue;
      // A float that is off by less than a code must still show in the difference.
      std::uint16_t& shown = band[i].at(field.channel);
      const std::uint16_t wrong = level(code, field.largest());
      shown = wrong == shown ? shown ^ 1U : wrong;
    }
  }
}

Tally compare(const Column& packed, const Outcome& joined) {
  Tally tally;
  const std::uint64_t components = packed.size() / joined.expected.outputs[0].marks.size();
  for (std::uint64_t i = 0; i < packed.size(); ++i) {
    if (!joined.is_judged(i / components)) continue;
    ++tally.judged;
    if (joined.actual[0][i] != packed[i]) tally.add_mismatch(MismatchClass::Finite);
  }
  return tally;
}

}  // namespace

void expect_round_trip(Check& check, const Pipeline& way, const Picture& picture, const Padding& padding) {
  const auto trial_of = [&](const Program& program, const Shape& shape, std::vector<Column> inputs) {
    inputs.resize(program.inputs.size());
    return with_padding(dense_trial(program, shape, std::move(inputs)), padding);
  };
  const Program splits = way.split();
  const Program joins = way.join();
  std::optional<Picture> actual;
  const std::uint64_t rows = std::max<std::uint64_t>(kBandPixels / picture.width, 1);
  for (std::uint64_t top = 0; top < picture.height; top += rows) {
    const Shape shape{std::min(rows, picture.height - top), picture.width};
    const std::uint64_t first = top * picture.width;
    const std::uint64_t count = element_count(shape);
    const Trial split = trial_of(splits, shape, {way.pack(std::span(picture.pixels).subspan(first, count))});
    const Outcome planes = check.expect(split);
    const Outcome joined = check.expect(trial_of(joins, shape, planes.actual));

    const Tally round_trip = compare(split.inputs[0], joined);
    check.count(round_trip);
    if (planes.verdict.tally.mismatched + round_trip.mismatched == 0) continue;
    if (!actual) actual = quantized(picture, *way.format);
    paint_mismatches(std::span(actual->pixels).subspan(first, count), way, planes, split.inputs[0],
                     joined.actual[0]);
  }
  if (actual) check.illustrate(quantized(picture, *way.format), std::move(*actual));
}

}  // namespace lockstep
