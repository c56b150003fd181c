// A picture that is split into planes and put back is unchanged, and each plane holds its channel.

#include <algorithm>
#include <functional>
#include <utility>

#include "engine/cases/property.hpp"
#include "images/generate.hpp"
#include "suites/channels/round_trip.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

void on_primaries(Check& check, const Pipeline& way) { expect_round_trip(check, way, primaries_picture()); }

void on_every_code(Check& check, const Pipeline& way) {
  const unsigned bits = std::ranges::max(way.format->fields, {}, &Field::bits).bits;
  expect_round_trip(check, way, ramp_picture(bits, (1U << (bits / 2)) + 1));
}

// Around the widths of a vector, a warp, a block, and a block of vectors; dense, and with odd pitches.
void on_awkward_sizes(Check& check, const Pipeline& way) {
  for (const std::uint32_t width : {2, 4, 5, 33, 256, 257})
    expect_round_trip(check, way, noise_picture(width, 3, check.random()));
  for (const std::uint32_t width : {1, 3, 4, 31, 255, 1025})
    expect_round_trip(check, way, noise_picture(width, 3, check.random()), {1, 3});
}

void on_any_picture(Check& check, const Pipeline& way) {
  for_any_picture(check, [&](Check& on, const Picture& picture, const Padding& padding) {
    expect_round_trip(on, way, picture, padding);
  });
}

}  // namespace

void add_channel_cases(std::vector<Case>& cases, const CaseSources& sources) {
  for (const Pipeline& way : pipelines()) {
    const auto add = [&](const std::string& source, std::function<void(Check&, const Pipeline&)> steps) {
      cases.push_back({way.id(source), Tier::Quick, [way] { return std::vector{way.split(), way.join()}; },
                       [way, steps = std::move(steps)](Check& check) { steps(check, way); }});
    };
    add("primaries", on_primaries);
    add("ramp", on_every_code);
    add("sizes", on_awkward_sizes);
    add("property", on_any_picture);
    for (const Named<Picture>& own : sources.pictures) {
      add("picture-" + own.name,
          [&own](Check& check, const Pipeline& chosen) { expect_round_trip(check, chosen, own.thing); });
      cases.back().alone = cases.back().is_from_a_file = true;
    }
  }
}

}  // namespace lockstep
