// A whole picture comes back swizzled, flipped, transposed, premultiplied or grey, in every pixel.

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/layout.hpp"
#include "images/generate.hpp"
#include "images/levels.hpp"
#include "program/text.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// As in a round trip, a large picture goes through in bands.
constexpr std::uint64_t kBandPixels = 1U << 18U;

// Over R, G, B and A, each from 0 to 255.
using Channels = std::array<std::string_view, 4>;

constexpr Channels kUnchanged{"R", "G", "B", "A"};
constexpr std::string_view kLuma = "shr(add(add(mul(R, k77), mul(G, k150)), add(mul(B, k29), k128)), k8)";

struct Effect {
  std::string_view name;
  Channels channels;
  Layout source;  // of the given picture, as the result sees it
};

constexpr auto kEffects = std::to_array<Effect>({
    {"swizzle", {"G", "B", "A", "R"}},
    {"flip_x", kUnchanged, {.step = -1}},
    {"flip_y", kUnchanged, {.row_step = -1}},
    {"transpose", kUnchanged, {.is_transposed = true}},
    // (x + 128) * 257 >> 16 is x / 255 to the nearest, and needs no division, which libraries spell apart.
    {"premultiply",
     {"shr(mul(add(mul(R, A), k128), k257), k16)", "shr(mul(add(mul(G, A), k128), k257), k16)",
      "shr(mul(add(mul(B, A), k128), k257), k16)", "A"}},
    {"grey", {kLuma, kLuma, kLuma, "A"}},
});

// A channel that is only moved stays a byte.
std::string lane_text(std::string_view formula) {
  const auto lane = [](char channel) {
    return fmt::format("pixel[{}]", std::string_view("RGBA").find(channel));
  };
  if (formula.size() == 1) return lane(formula[0]);
  std::string text;
  for (const char c : formula)
    text += c >= 'A' && c <= 'Z' ? fmt::format("i32({})", lane(c)) : std::string(1, c);
  return fmt::format("u8({})", text);
}

std::string word_text(const Channels& channels) {
  std::string whole;
  for (std::size_t n = 0; n < channels.size(); ++n) {
    std::string text;
    for (const char c : channels.at(n)) {
      const std::size_t channel = std::string_view("RGBA").find(c);
      text += channel < 4 ? fmt::format("and(shr(pixel, k{}), k255)", 8 * channel) : std::string(1, c);
    }
    whole = n == 0 ? text : fmt::format("or({}, shl({}, k{}))", whole, text, 8 * n);
  }
  return whole;
}

Program program_for(const Effect& effect, bool in_lanes) {
  std::vector<std::string> texts{word_text(effect.channels)};
  if (in_lanes) {
    texts.clear();
    for (const std::string_view formula : effect.channels) texts.push_back(lane_text(formula));
  }
  // Every library has shifts and masks for an i64, and in one no product or shift overflows.
  const Type word = in_lanes ? Type::I32 : Type::I64;
  Program program{.outputs = {{"result"}}};
  program.add({.name = "pixel",
               .type = in_lanes ? Type::U8 : Type::U32,
               .components = in_lanes ? 4U : 1U,
               .strided = effect.source != Layout{}});
  for (const Bits number : {0, 8, 16, 24, 29, 77, 128, 150, 255, 257}) {
    const std::string name = fmt::format("k{}", number);
    if (std::ranges::any_of(texts,
                            [&](const std::string& text) { return text.find(name) != std::string::npos; }))
      program.add({name, word, Form::Literal, number});
  }
  for (const std::string& text : texts) {
    program.outputs[0].components.push_back(
        parse_expression(in_lanes ? text : "u32(" + replace_all(text, "pixel", "i64(pixel)") + ")", program));
  }
  program.set_rank(2);
  return program;
}

// The given picture's pixels, in the order of the result's.
Picture seen_through(const Layout& layout, const Picture& picture) {
  Picture seen{picture.width, picture.height};
  if (layout.is_transposed) std::swap(seen.width, seen.height);
  const Shape shape{seen.height, seen.width};
  const TensorView view = layout.view(shape);
  for (std::uint64_t i = 0; i < picture.pixels.size(); ++i)
    seen.pixels.push_back(picture.pixels[view.place(i)]);
  return seen;
}

Column packed(std::span<const Pixel> pixels, bool in_lanes) {
  Column values;
  for (const Pixel& pixel : pixels) {
    for (unsigned c = 0; c < 4; ++c) {
      if (in_lanes || c == 0) values.push_back(0);
      values.back() |= Bits{pixel.at(c)} >> 8U << (in_lanes ? 0 : 8 * c);
    }
  }
  return values;
}

void append(Picture& picture, const Column& values, bool in_lanes) {
  for (std::size_t i = 0; i < values.size(); i += in_lanes ? 4 : 1) {
    Pixel& pixel = picture.pixels.emplace_back();
    for (unsigned c = 0; c < 4; ++c)
      pixel.at(c) = level(in_lanes ? values[i + c] : (values[i] >> (8 * c)) & 255U, 255);
  }
}

void expect_effect(Check& check, const Program& program, const Effect& effect, const Picture& picture) {
  const bool in_lanes = program.inputs[0].components != 1;
  const Picture seen = seen_through(effect.source, picture);
  Picture expected{seen.width, seen.height};
  Picture actual = expected;
  const std::uint64_t rows = std::max<std::uint64_t>(kBandPixels / seen.width, 1);
  for (std::uint64_t top = 0; top < seen.height; top += rows) {
    const Shape shape{std::min(rows, seen.height - top), seen.width};
    std::vector<Column> inputs(program.inputs.size());
    inputs[0] = packed(std::span(seen.pixels).subspan(top * seen.width, element_count(shape)), in_lanes);
    const Trial trial = dense_trial(program, shape, std::move(inputs));
    const Outcome outcome =
        check.expect(effect.source == Layout{} ? trial : with_layouts(trial, {&effect.source, 1}));
    append(expected, outcome.expected.outputs[0].right, in_lanes);
    append(actual, outcome.actual[0], in_lanes);
  }
  if (expected != actual) check.illustrate(std::move(expected), std::move(actual));
}

}  // namespace

void add_picture_cases(std::vector<Case>& cases, const CaseSources& sources) {
  for (const Effect& effect : kEffects) {
    for (const bool in_lanes : {false, true}) {
      const auto add = [&](const std::string& source, std::function<void(Check&, const Program&)> steps) {
        cases.push_back(case_of(
            fmt::format("channels/{}/rgba8888/{}-{}", effect.name, in_lanes ? "lanes" : "masks", source),
            program_for(effect, in_lanes), std::move(steps)));
      };
      add("gradient", [&effect](Check& check, const Program& program) {
        expect_effect(check, program, effect, gradient_picture(67, 35));
      });
      add("noise", [&effect](Check& check, const Program& program) {
        expect_effect(check, program, effect, noise_picture(257, 33, check.random()));
      });
      for (const Named<Picture>& own : sources.pictures) {
        add("picture-" + own.name, [&effect, &own](Check& check, const Program& program) {
          expect_effect(check, program, effect, own.thing);
        });
        cases.back().alone = cases.back().is_from_a_file = true;
      }
    }
  }
}

}  // namespace lockstep
