#include "suites/channels/pipeline.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include <fmt/core.h>

namespace lockstep {
namespace {

Type code_type(const Field& field) { return field.bits <= 8 ? Type::U8 : Type::U16; }

std::string plane_name(const Field& field) {
  return std::array{"red", "green", "blue", "alpha"}.at(field.channel);
}

Type stored_type(const Pipeline& way) {
  return way.in_lanes() ? code_type(way.format->fields[0]) : unsigned_type(way.format->bytes());
}

Input array_on(Route route, std::string name, Type type) {
  Input input{.name = std::move(name), .type = type, .route = route};
  if (route == Route::Texture) input.texture.memory = TextureMemory::Pitched;
  return input;
}

Output output_on(Route route, std::string name, std::vector<Expr> components) {
  return {.name = std::move(name),
          .components = std::move(components),
          .route = route == Route::Vector ? Route::Vector : Route::Global};
}

// A literal that is named by its value, so that a failure's expression can be read as it stands.
Expr constant(Program& program, Type type, Bits number) {
  const bool real = type == Type::F32;
  const std::string name = fmt::format("k{}{}", number, real ? "f" : "");
  const auto known = std::ranges::find(program.inputs, name, &Input::name);
  if (known != program.inputs.end())
    return program.read(static_cast<std::size_t>(known - program.inputs.begin()));
  return program.add({.name = name,
                      .type = type,
                      .form = Form::Literal,
                      .value = real ? std::bit_cast<std::uint32_t>(static_cast<float>(number)) : number});
}

Expr as(Type type, Expr value) { return value.type == type ? value : convert(type, std::move(value)); }

}  // namespace

std::string Pipeline::id(std::string_view source) const {
  return fmt::format("channels/{}/{}/{}-{}",
                     std::array{"masks", "lanes", "floats"}.at(static_cast<std::size_t>(method)),
                     format->name, name_of(route), source);
}

Program Pipeline::split() const {
  const Type stored = stored_type(*this);
  Input pixel = array_on(route, "pixel", stored);
  if (in_lanes()) pixel.components = static_cast<unsigned>(format->fields.size());
  // Where the texture unit can make the floats, it does.
  pixel.texture.normalized = route == Route::Texture && method == Method::Floats && in_lanes();

  Program program{.inputs = {pixel}};
  for (unsigned f = 0; f < format->fields.size(); ++f) {
    const Field& field = format->fields[f];
    Expr plane = program.read(0, in_lanes() ? f : 0);
    if (!in_lanes()) {
      plane = call("shr", {plane, constant(program, stored, field.shift)});
      plane = as(code_type(field), call("and", {plane, constant(program, stored, field.largest())}));
    }
    if (method == Method::Floats && plane.type != Type::F32) {
      plane = call("div", {convert(Type::F32, plane), constant(program, Type::F32, field.largest())});
    }
    program.outputs.push_back(output_on(route, plane_name(field), {std::move(plane)}));
  }
  program.set_rank(2);
  return program;
}

Program Pipeline::join() const {
  const Type stored = stored_type(*this);
  Program program;
  for (const Field& field : format->fields) {
    program.add(array_on(route, plane_name(field), method == Method::Floats ? Type::F32 : code_type(field)));
  }
  std::vector<Expr> components;
  for (std::size_t f = 0; f < format->fields.size(); ++f) {
    const Field& field = format->fields[f];
    Expr code = program.read(f);
    if (method == Method::Floats) {
      code = call("rint", {call("mul", {code, constant(program, Type::F32, field.largest())})});
    }
    code = as(stored, std::move(code));
    if (in_lanes() || f == 0) {
      components.push_back(std::move(code));
    } else {
      components[0] =
          call("or", {components[0], call("shl", {code, constant(program, stored, field.shift)})});
    }
  }
  program.outputs.push_back(output_on(route, "pixel", std::move(components)));
  program.set_rank(2);
  return program;
}

Column Pipeline::pack(std::span<const Pixel> pixels) const {
  const bool lanes = in_lanes();
  Column packed;
  for (const Pixel& pixel : pixels) {
    for (const Field& field : format->fields) {
      if (lanes || field.shift == 0) packed.push_back(0);
      packed.back() |= field.code_in(pixel) << (lanes ? 0 : field.shift);
    }
  }
  return packed;
}

Bits Pipeline::packed_code(const Column& packed, std::uint64_t i, std::size_t field) const {
  if (in_lanes()) return packed[(i * format->fields.size()) + field];
  return (packed[i] >> format->fields[field].shift) & format->fields[field].largest();
}

Bits Pipeline::plane_code(Bits value, std::size_t field) const {
  const Bits largest = format->fields[field].largest();
  if (method != Method::Floats) return std::min(value, largest);
  const double fraction = std::bit_cast<float>(static_cast<std::uint32_t>(value));
  return fraction > 0 ? static_cast<Bits>(std::lround(std::min(fraction, 1.0) * static_cast<double>(largest)))
                      : 0;
}

std::vector<Pipeline> pipelines() {
  std::vector<Pipeline> all;
  for (const Method method : {Method::Masks, Method::Lanes, Method::Floats}) {
    for (const PixelFormat& format : pixel_formats()) {
      if ((method == Method::Masks && !format.has_word()) || (method == Method::Lanes && !format.has_lanes()))
        continue;
      for (const Route route : {Route::Global, Route::Vector, Route::Shared, Route::Texture}) {
        const Pipeline way{&format, method, route};
        // No texel has three channels, or one of 64 bits.
        const bool is_texel = format.has_word() && size_of(stored_type(way)) <= 4;
        if (route != Route::Texture || is_texel) all.push_back(way);
      }
    }
  }
  return all;
}

}  // namespace lockstep
