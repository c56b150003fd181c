// The texture unit gives what its model does, at any coordinates and with any sampler.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/cases/programs.hpp"
#include "images/levels.hpp"
#include "oracles/floats/format.hpp"
#include "suites/suites.hpp"
#include "suites/texture/texels.hpp"

namespace lockstep {
namespace {

// The samples form a picture: x runs along its rows and y down its columns.
constexpr std::uint32_t kColumns = 64;
constexpr std::uint32_t kRows = 24;
constexpr std::uint64_t kSamples = std::uint64_t{kColumns} * kRows;

struct Addressing {
  std::string_view name;
  std::array<Address, 3> modes;
  bool normalized = false;
};

using enum Address;

// Wrapping and mirroring are only for normalized coordinates.
constexpr auto kAddressings =
    std::to_array<Addressing>({{"clamp", {Clamp, Clamp, Clamp}},
                               {"border", {Border, Border, Border}},
                               {"normalized_clamp", {Clamp, Clamp, Clamp}, true},
                               {"normalized_border", {Border, Border, Border}, true},
                               {"wrap", {Wrap, Wrap, Wrap}, true},
                               {"mirror", {Mirror, Mirror, Mirror}, true},
                               {"mixed", {Mirror, Wrap, Clamp}, true}});

// What a texture gets at run time besides its texels.
struct Table {
  Shape shape;
  TextureSetup setup;
};

Input table_of(Type type, unsigned components, bool normalized = false) {
  return {.name = "t",
          .type = type,
          .components = components,
          .route = Route::Texture,
          .texture = {.normalized = normalized}};
}

Program sampling(const Input& table, const Geometry& geometry, std::string_view operation = "sample",
                 unsigned channel = 0) {
  std::vector<Input> others;
  const Type type = geometry.memory == TextureMemory::Linear ? Type::I32 : Type::F32;
  for (std::size_t axis = 0; axis < geometry.dimensions(); ++axis)
    others.push_back({std::string(1, "xyz"[axis]), type});
  if (geometry.is_layered()) others.push_back({"layer", Type::I32});
  if (geometry.memory == TextureMemory::Mipmapped) others.push_back({"level", Type::F32});
  return program_on(operation, table, geometry, others, channel);
}

// From a whole extent before the texture to one beyond it, in steps of 1/1024 texel. One in four is on a
// texel's edge or its centre.
double position_of(std::uint64_t sample, std::size_t axis, std::uint64_t extent, Bits bits) {
  const double jitter = static_cast<double>(bits >> 40U) / 0x1p24;
  const std::array across{(static_cast<double>(sample % kColumns) + jitter) / kColumns,
                          (std::floor(static_cast<double>(sample) / kColumns) + jitter) / kRows, jitter};
  // The middle, where the texture is, gets most of the samples.
  const double from_middle = (2 * across.at(axis)) - 1;
  const double position =
      static_cast<double>(extent) * (0.5 + (from_middle * (0.6 + std::pow(from_middle, 4))));
  const double steps = bits % 4 == 0 ? 2 : 1024;
  return std::round(position * steps) / steps;
}

Bits operand_at(const Input& operand, std::size_t axis, const Table& table, std::uint64_t sample, Bits bits) {
  if (operand.type == Type::I32) return bits % table.shape[0];
  if (operand.name == "level")
    return round_to(Type::F32, (static_cast<double>(bits % ((table.setup.levels + 1) * 64)) / 64) - 1);
  const std::uint64_t extent = table.shape[table.shape.size() - 1 - axis];
  const double position = position_of(sample, axis, extent, bits);
  return round_to(Type::F32, table.setup.sampler.normalized_coordinates
                                 ? position / static_cast<double>(extent)
                                 : position);
}

Trial trial_for(Check& check, const Program& program, const Table& table) {
  std::vector<Column> inputs{
      random_texels(program.inputs[0], start_of_level(table.shape, table.setup.levels), check.random())};
  for (std::size_t n = 1; n < program.inputs.size(); ++n) {
    const std::uint64_t stream = check.random();
    Column& column = inputs.emplace_back();
    for (std::uint64_t i = 0; i < kSamples; ++i)
      column.push_back(operand_at(program.inputs[n], n - 1, table, i, random_bits(stream, i)));
  }
  Trial trial = dense_trial(program, {kSamples}, std::move(inputs), table.shape);
  trial.texture = table.setup;
  return trial;
}

// A value that is accepted is drawn as the expected one, so that the difference shows only what is wrong.
Picture picture_of(const Outcome& outcome, const Output& output, const Column& values) {
  const std::size_t channels = output.components.size();
  Picture picture{kColumns, kRows, std::vector(kSamples, Pixel{0, 0, 0, kFullLevel})};
  const auto shade = [&](Bits bits) {
    if (!is_float(output.type())) return level(bits & mask_of(output.type()), mask_of(output.type()));
    const double value = decode(Type::F32, bits);
    return static_cast<std::uint16_t>(std::isnan(value) ? 0 : (std::tanh(value) + 1) / 2 * kFullLevel);
  };
  for (std::uint64_t at = 0; at < values.size(); ++at) {
    const std::uint16_t right = shade(outcome.expected.outputs[0].right[at]);
    const bool accepted =
        !outcome.is_judged(at / channels) || outcome.expected.outputs[0].accepts(at, values[at]);
    const std::uint16_t wrong = shade(values[at]) == right ? right ^ 1U : shade(values[at]);
    picture.pixels[at / channels].at(at % channels) = accepted ? right : wrong;
  }
  return picture;
}

void expect_samples(Check& check, const Trial& trial) {
  const Outcome outcome = check.expect(trial);
  if (!outcome.failed()) return;
  const Output& output = trial.program.outputs[0];
  check.illustrate(picture_of(outcome, output, outcome.expected.outputs[0].right),
                   picture_of(outcome, output, outcome.actual[0]));
}

// The axes that the texture lacks get `unused`.
Table table_for(const Geometry& geometry, const Addressing& addressing, bool filters,
                Address unused = Clamp) {
  Sampler sampler{
      .address = addressing.modes, .filters = filters, .normalized_coordinates = addressing.normalized};
  std::ranges::fill(std::span(sampler.address).subspan(geometry.dimensions()), unused);
  return {geometry.shape, {.sampler = sampler}};
}

void add(std::vector<Case>& cases, std::string_view read, const std::string& variant, const Program& program,
         const Table& table) {
  cases.push_back(case_of(fmt::format("texture/{}/{}/{}", read, texel_name(program.inputs[0]), variant),
                          program, [table](Check& check, const Program& chosen) {
                            expect_samples(check, trial_for(check, chosen, table));
                          }));
}

void add_filters(std::vector<Case>& cases, const Input& texel) {
  std::vector<Geometry> geometries = array_geometries();
  geometries.push_back({"pitched", TextureMemory::Pitched, {7, 23}});
  for (const bool filters : {false, true}) {
    if (filters && value_type(texel) != Type::F32) continue;
    for (const Geometry& geometry : geometries) {
      for (const Addressing& addressing : kAddressings) {
        Table table = table_for(geometry, addressing, filters);
        // How a border's colour is rounded to a narrower texel is not documented.
        if (texel.type == Type::F32) table.setup.sampler.border = {0.25F, -3, 7.5F, 1};
        add(cases, filters ? "linear" : "point", fmt::format("{}-{}", geometry.name, addressing.name),
            sampling(texel, geometry), table);
      }
    }
  }
}

// A border along an axis that the texture lacks must not be blended in.
void add_unused_borders(std::vector<Case>& cases) {
  for (const Geometry& geometry : array_geometries()) {
    if (geometry.dimensions() == 3) continue;
    add(cases, "linear", fmt::format("{}-unused_border", geometry.name),
        sampling(table_of(Type::F32, 1), geometry), table_for(geometry, kAddressings[0], true, Border));
  }
}

void add_gathers(std::vector<Case>& cases, const Input& texel) {
  const Geometry plane = array_geometries()[1];
  for (const Addressing& addressing : kAddressings) {
    const unsigned channel = static_cast<unsigned>(&addressing - kAddressings.data()) % texel.components;
    const Table table = table_for(plane, addressing, false);
    add(cases, "gather", fmt::format("channel{}-{}", channel, addressing.name),
        sampling(texel, plane, "sample_corners", channel), table);
  }
}

void add_mipmaps(std::vector<Case>& cases, const Input& texel) {
  const std::array<Geometry, 4> geometries{{{"1d", TextureMemory::Mipmapped, {32}},
                                            {"2d", TextureMemory::Mipmapped, {8, 32}},
                                            {"2d_odd", TextureMemory::Mipmapped, {7, 23}},
                                            {"3d", TextureMemory::Mipmapped, {4, 8, 16}}}};
  for (const Geometry& geometry : geometries) {
    for (const unsigned filters : {0, 1, 2, 3}) {
      Table table = table_for(geometry, kAddressings[filters % 2 == 0 ? 2 : 4], filters % 2 != 0);
      table.setup.levels = 5;
      table.setup.sampler.filters_levels = filters >= 2;
      add(cases, "mipmap",
          fmt::format("{}-{}-{}", geometry.name, filters % 2 == 0 ? "point" : "linear",
                      filters < 2 ? "nearest" : "between"),
          sampling(texel, geometry), table);
    }
  }
}

// The first holds every code in every channel, and is read at each texel's centre.
void add_srgb(std::vector<Case>& cases) {
  const Input texel = table_of(Type::U8, 4, true);
  const Geometry ramp{"codes", TextureMemory::Array, {256}};
  cases.push_back(
      case_of("texture/srgb/u8x4/codes", sampling(texel, ramp), [ramp](Check& check, const Program& program) {
        Trial trial = dense_trial(program, {kSamples}, {{}, {}}, ramp.shape);
        trial.texture.sampler.srgb = true;
        for (Bits i = 0; i < 4 * ramp.shape[0]; ++i)
          trial.inputs[0].push_back(((i / 4) + (i % 4 * 67)) % 256);
        for (Bits i = 0; i < kSamples; ++i)
          trial.inputs[1].push_back(round_to(Type::F32, static_cast<double>(i % 256) + 0.5));
        expect_samples(check, trial);
      }));
  Table table = table_for(array_geometries()[1], kAddressings[0], true);
  table.setup.sampler.srgb = true;
  add(cases, "srgb", "2d-linear", sampling(texel, array_geometries()[1]), table);
}

// A texture that is not aligned may be refused, but must not be read from the wrong place. A refusal counts
// only if the same texture runs once it is aligned.
void refused_or_right(Check& check, const Trial& trial) {
  Trial aligned = trial;
  aligned.texture.is_misaligned = false;
  expect_samples(check, aligned);
  try {
    static_cast<void>(check.attempt(trial));
  } catch (const NoResult& refusal) {
    if (refusal.kind != NoResult::Kind::Failed ||
        !any_glob_matches({"*nvalid*", "*INVALID*"}, refusal.what()))
      throw;
    check.count({.judged = 1});
    return;
  }
  expect_samples(check, trial);
}

void add_alignments(std::vector<Case>& cases, const Input& texel) {
  for (const Geometry& geometry :
       {Geometry{"linear", TextureMemory::Linear, {1029}}, {"pitched", TextureMemory::Pitched, {7, 23}}}) {
    for (const auto& [name, offset, row] : {std::tuple{"offset", 3U, 0U}, {"pitch", 0U, 3U}}) {
      if (row != 0 && geometry.memory == TextureMemory::Linear) continue;
      Table table{geometry.shape, {.offset = offset, .row_padding = row}};
      add(cases, "aligned", fmt::format("{}-{}", geometry.name, name), sampling(texel, geometry), table);
      table.setup.is_misaligned = true;
      cases.push_back(
          case_of(fmt::format("texture/misaligned/{}/{}-{}", texel_name(texel), geometry.name, name),
                  sampling(texel, geometry), [table](Check& check, const Program& program) {
                    refused_or_right(check, trial_for(check, program, table));
                  }));
    }
  }
}

}  // namespace

void add_sampling_cases(std::vector<Case>& cases) {
  for (const Input& texel :
       {table_of(Type::F32, 4), table_of(Type::F32, 1), table_of(Type::F16, 2), table_of(Type::U8, 4, true),
        table_of(Type::I8, 2, true), table_of(Type::U16, 1, true), table_of(Type::I16, 4, true),
        table_of(Type::U8, 1), table_of(Type::I32, 2)})
    add_filters(cases, texel);
  for (const Input& texel : {table_of(Type::F32, 4), table_of(Type::U8, 4, true), table_of(Type::I16, 2)}) {
    add_gathers(cases, texel);
    if (value_type(texel) == Type::F32) add_mipmaps(cases, texel);
  }
  add_unused_borders(cases);
  add_srgb(cases);
  for (const Input& texel : {table_of(Type::U8, 1), table_of(Type::I16, 2), table_of(Type::F32, 4)})
    add_alignments(cases, texel);
}

}  // namespace lockstep
