// Mistakes in how a value is loaded or stored, whatever its place.

#include <algorithm>
#include <array>

#include "oracles/causes/misread.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

Bits as_normalized(Type type, Bits code) {
  return fetch_texel({.type = type, .texture = {.normalized = true}}, code);
}

// Each lane is normalized, and then converted back or cut to its low bits.
Bits through_floats(Type type, Type lane, Bits bits, bool converts) {
  Bits read = 0;
  for (unsigned shift = 0; shift < width_of(type); shift += width_of(lane)) {
    const Bits real = as_normalized(lane, (bits >> shift) & mask_of(lane));
    read |= (converts ? converted(Type::F32, lane, real) : real & mask_of(lane)) << shift;
  }
  return read;
}

void propose_reads_of_integers(ModelFitter& fitter) {
  // Whoever reports a fault in a library seldom knows that it reads through textures. Zeros alone are too
  // little to suspect one.
  const bool may_guess =
      fitter.observation().is_reported && std::ranges::any_of(fitter.values(), [](const Value& value) {
        return value.is_wrong && value.bits > 1;
      });
  const auto may_be_texture = [&](const Input& input) {
    return is_integer(input.type) && !input.texture.normalized &&
           (input.route == Route::Texture || (may_guess && input.form == Form::Array));
  };
  const double cost = std::ranges::any_of(fitter.program().inputs,
                                          [&](const Input& input) {
                                            return input.route == Route::Texture && may_be_texture(input);
                                          })
                          ? 0
                          : 4;
  for (const bool converts : {false, true}) {
    for (const unsigned lane_size : {0U, 1U, 2U}) {
      std::string form =
          lane_size == 0 ? "each texel" : "each lane of " + std::to_string(8 * lane_size) + " bits";
      form += converts ? " becomes a float of at most 1, which is then truncated"
                       : " becomes a float of at most 1, whose low bits are kept";
      propose_misread(fitter, Proposal{"texture-read-as-normalized", form}.assuming(cost),
                      [&](const Input& input, Bits bits) -> std::optional<Bits> {
                        const Type lane = lane_size == 0 ? input.type : unsigned_type(lane_size);
                        if (!may_be_texture(input) || size_of(lane) > 2 || lane_size >= size_of(input.type))
                          return std::nullopt;

                        return through_floats(input.type, lane, bits, converts);
                      });
    }
  }
}

void propose_normalized_reads(ModelFitter& fitter) {
  const auto propose_normalized = [&](const Proposal& proposal, Bits (*read)(Type, Bits)) {
    propose_misread(fitter, proposal, [&](const Input& input, Bits bits) {
      return input.texture.normalized ? std::optional(read(input.type, bits)) : std::nullopt;
    });
  };
  propose_normalized({"texture-read-as-integer", "each code's bits are taken for a float's"},
                     [](Type type, Bits bits) { return converted(type, Type::U32, bits); });
  propose_normalized({"texture-read-as-integer", "each code is converted, and not scaled"},
                     [](Type type, Bits bits) { return converted(type, Type::F32, bits); });
  propose_normalized({"texture-scale", "each code is divided by one more than the largest"},
                     [](Type type, Bits bits) {
                       return round_to(Type::F32, decode(Type::F32, converted(type, Type::F32, bits)) /
                                                      static_cast<double>(largest_of(type) + 1));
                     });
  propose_normalized({"texture-scale", "the lowest code gives less than -1"}, [](Type type, Bits bits) {
    return round_to(Type::F32, decode(Type::F32, converted(type, Type::F32, bits)) /
                                   static_cast<double>(largest_of(type)));
  });
  propose_normalized({"signedness", "the texture's format has the other signedness"},
                     [](Type type, Bits bits) { return as_normalized(other_signedness(type), bits); });
}

// Lane n of the result is lane `from[n]`.
struct Order {
  std::string_view text;
  std::vector<unsigned> from;
  bool is_of_pixels = true;  // some format packs a word so
};

std::vector<Order> lane_orders() {
  return {{"four lanes are reversed", {3, 2, 1, 0}},
          {"red and blue are swapped", {2, 1, 0, 3}},
          {"the last lane comes first", {3, 0, 1, 2}},
          {"the first lane comes last", {1, 2, 3, 0}},
          {"lanes 1 and 3 are swapped", {0, 3, 2, 1}},
          {"the middle lanes are swapped", {0, 2, 1, 3}, false},
          {"the last two lanes are swapped", {0, 1, 3, 2}, false},
          {"the first two lanes are swapped", {1, 0, 2, 3}, false},
          {"lanes are swapped in pairs", {1, 0, 3, 2}},
          {"three lanes are reversed", {2, 1, 0}},
          {"two lanes are swapped", {1, 0}}};
}

Bits reordered(const std::vector<unsigned>& from, Type type, Bits bits) {
  const auto width = static_cast<unsigned>(8 * size_of(type) / from.size());
  Bits result = 0;
  for (unsigned n = 0; n < from.size(); ++n)
    result |= ((bits >> (from[n] * width)) & low_bits(width)) << (n * width);
  return result;
}

bool is_wrong_only_by_nans(const ModelFitter& fitter) {
  return std::ranges::all_of(fitter.values(), [](const Value& value) {
    return !value.is_wrong || (is_float(value.type) && is_nan(value.type, value.bits));
  });
}

// `from_of` gives the order of a word's lanes, or none if the word is to stay as it is.
void propose_in_words(ModelFitter& fitter, std::string_view id, std::string_view text, double cost,
                      const std::function<std::vector<unsigned>(Type)>& from_of) {
  // A jumbled float is often a NaN, and any NaN fits any other. In a run, other launches add to the evidence.
  if (fitter.observation().is_reported && is_wrong_only_by_nans(fitter)) return;
  const auto change = [&](Type type, Bits bits) {
    const std::vector<unsigned> from = from_of(type);
    return from.empty() ? bits : reordered(from, type, bits);
  };
  const auto where = [&](const char* words) {
    return Proposal{id, std::string(text) + " in each word that is " + words}.assuming(cost);
  };
  const bool stores = !from_of(fitter.first_wrong()->type).empty();
  const Misread misread = [&](const Input& input, Bits bits) {
    const bool applies =
        input.form == Form::Array && value_type(input) == input.type && !from_of(input.type).empty();
    return applies ? std::optional(change(input.type, bits)) : std::nullopt;
  };
  propose_misread(fitter, where("loaded"), misread);
  if (!stores) return;
  fitter.propose(where("stored"), {.store = change});
  fitter.propose(where("loaded or stored"), {.load =
                                                 [&](std::size_t n, std::uint64_t element, unsigned c) {
                                                   return misread(fitter.program().inputs[n],
                                                                  fitter.stored(n, element, c))
                                                       .value_or(fitter.loaded(n, element, c));
                                                 },
                                             .store = change});
}

void propose_order(ModelFitter& fitter, const Order& order) {
  const Program& program = fitter.program();
  const std::vector<unsigned>& from = order.from;
  const auto lane = [&](std::size_t components, unsigned c) {
    return components == from.size() ? from[c] : c;
  };
  const auto load = [&](std::size_t n, std::uint64_t element, unsigned c) {
    return fitter.loaded(n, element, lane(program.inputs[n].components, c));
  };
  const auto source = [&](const Value& value) {
    return Source{value.element, lane(program.outputs[value.output].components.size(), value.component)};
  };
  const std::string text(order.text);
  const bool loads = std::ranges::count(program.inputs, from.size(), &Input::components) != 0;
  const bool stores = program.outputs[0].components.size() == from.size();
  if (loads) fitter.propose({"channel-order", text + " as they are loaded"}, {.load = load});
  if (stores) fitter.propose({"channel-order", text + " as they are stored"}, {.source = source});
  if (loads && stores)
    fitter.propose({"channel-order", text + " as they are loaded and stored"},
                   {.load = load, .source = source});
  if (loads)
    fitter.propose_statement({"channel-order", text + " in the table"}, [&](Trial& flat) {
      if (flat.program.inputs[0].components != from.size()) return false;
      for (std::size_t i = 0; i < flat.inputs[0].size(); ++i)
        flat.inputs[0][i] = fitter.flat()->inputs[0][i - (i % from.size()) + from[i % from.size()]];
      return true;
    });
  if (stores)
    fitter.propose_statement({"channel-order", text + " in the result"}, [&](Trial& flat) {
      std::vector<Expr>& components = flat.program.outputs[0].components;
      if (fitter.is(kinds::surface_write)) return false;
      for (std::size_t c = 0; c < from.size(); ++c)
        components[c] = fitter.flat()->program.outputs[0].components[from[c]];
      return true;
    });
  if (!order.is_of_pixels) return;
  // Every word has bytes, but nothing shows that these have lanes.
  propose_in_words(fitter, "channel-order", text, 4, [&](Type type) {
    return size_of(type) >= 4 && size_of(type) % from.size() == 0 && (is_integer(type) || from.size() == 2)
               ? from
               : std::vector<unsigned>();
  });
}

// As when a copy, a gather or a fill has one kernel for several types.
void propose_detours(ModelFitter& fitter) {
  for (const Type through : {Type::F64, Type::F32, Type::I32, Type::F16, Type::BF16}) {
    for (const bool of_integers : {true, false}) {
      const auto misread = [&](const Input& input, Bits bits) -> std::optional<Bits> {
        if (input.form == Form::Scalar || input.form == Form::Literal || input.texture.normalized ||
            (of_integers ? !is_integer(input.type) : !is_float(input.type)) ||
            size_of(through) > size_of(input.type) || through == input.type)
          return std::nullopt;
        return converted(through, input.type, converted(input.type, through, bits));
      };
      std::string_view id = of_integers ? "integer-through-float" : "float-through-integer";
      if (of_integers != is_float(through)) id = "narrower-type";
      const double cost = 1 + cost_of_detour(fitter, through, through);
      propose_misread(
          fitter,
          Proposal{id, "each element passes through " + name_of(through)}.assuming(cost).explaining_only(),
          misread);
    }
  }
}

}  // namespace

void propose_loads(ModelFitter& fitter) {
  propose_detours(fitter);
  propose_reads_of_integers(fitter);
  propose_normalized_reads(fitter);
  for (const Order& order : lane_orders()) propose_order(fitter, order);
  propose_in_words(fitter, "byte-order", "the bytes are reversed", 0, [](Type type) {
    std::vector<unsigned> from;
    for (unsigned n = size_of(type); n-- > 0 && size_of(type) > 1;) from.push_back(n);
    return from;
  });
  for (const unsigned bytes : {4U, 2U, 1U}) {
    fitter.propose_each({"store-too-narrow", "only " + std::to_string(8 * bytes) + " bits are stored"},
                        [&](const Value& value) {
                          const Bits low = low_bits(8 * bytes);
                          return fit_if(!fitter.observation().poisons.empty() &&
                                        value.bits == ((value.right & low) | (fitter.before(value) & ~low)));
                        });
  }
}

}  // namespace lockstep::causes
