// Mistakes in how values share memory: its bytes are read as another type, or its lanes are packed wrongly.

#include <algorithm>

#include <fmt/core.h>

#include "oracles/causes/model_fitter.hpp"

namespace lockstep::causes {
namespace {

using Number = std::uint64_t;

// The value of each element; nothing beyond the last.
using Elements = std::function<std::optional<Bits>(Number)>;

// An element of `read`'s size, from memory that holds elements of `written`'s.
std::optional<Bits> repacked(Type written, Type read, Number element, const Elements& elements) {
  const unsigned from = size_of(written);
  const unsigned to = size_of(read);
  Bits word = 0;
  for (unsigned done = 0; done < to; done += std::min(from, to)) {
    const Number byte = (element * to) + done;
    const std::optional<Bits> part = elements(byte / from);
    if (!part) return std::nullopt;
    word |= *part >> (8 * (byte % from)) << (8 * done);
  }
  return word & mask_of(read);
}

// What becomes of an array of some type, at one element.
using Change = std::function<std::optional<Bits>(Type, Number element, const Elements&)>;

// It befalls one input as that is loaded, or all of a type, or the results as they are stored.
void propose_change(ModelFitter& fitter, const Proposal& proposal, const std::function<bool(Type)>& is_for,
                    const Change& change) {
  const std::vector<Input>& inputs = fitter.program().inputs;
  const Number count = fitter.trial().count();
  const auto propose_loads_of = [&](const std::string& name,
                                    const std::function<bool(std::size_t)>& is_chosen) {
    Proposal named = proposal;
    named.form += ", in " + name;
    fitter.propose(named, {.load = [&](std::size_t n, Number element, unsigned c) {
                     if (!is_chosen(n)) return std::optional(fitter.loaded(n, element, c));
                     return change(inputs[n].type, element, [&](Number e) {
                       return e < count || inputs[n].form != Form::Array
                                  ? std::optional(fitter.loaded(n, e, c))
                                  : std::nullopt;
                     });
                   }});
  };
  const auto is_affected = [&](std::size_t n) {
    return !fitter.program().is_table(n) && inputs[n].route != Route::Texture && inputs[n].components == 1 &&
           is_for(inputs[n].type);
  };
  std::size_t affected = 0;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (!is_affected(n)) continue;
    ++affected;
    propose_loads_of(inputs[n].name, [&](std::size_t k) { return k == n; });
  }
  if (affected > 1) propose_loads_of("each input", is_affected);
  if (!fitter.is_by_element() || fitter.trees().size() != 1 || !is_for(fitter.trees()[0]->type)) return;
  Proposal stored = proposal;
  stored.form += ", in the results";
  fitter.propose_values(stored, [&](const Value& value) {
    return change(value.type, value.element, [&](Number e) {
      return e < count ? std::optional(fitter.value_of(*fitter.trees()[0], e)) : std::nullopt;
    });
  });
}

void propose_confusions(ModelFitter& fitter) {
  for (const Type other : {Type::F32, Type::F64, Type::I32, Type::I64, Type::F16, Type::BF16, Type::U8,
                           Type::F8E4M3, Type::F8E5M2}) {
    // The narrow floats come in pairs that are easily mixed up.
    const double cost = is_float(other) && size_of(other) < 4 ? 1 : 2;
    // Integers of one size differ only in their signedness, and bytes are seldom taken for wider floats.
    const auto is_for = [&](Type type) {
      if (type == other || type == Type::Bool) return false;
      if (size_of(type) == size_of(other)) return is_float(type) || is_float(other);
      return is_float(type) == is_float(other) &&
             (is_integer(type) || size_of(type) == 2 * size_of(other) || 2 * size_of(type) == size_of(other));
    };
    propose_change(fitter,
                   Proposal{"type-confused", "values are written as " + name_of(other) +
                                                 " and their bits read as the declared type"}
                       .assuming(cost),
                   is_for, [&](Type type, Number element, const Elements& elements) {
                     return repacked(other, type, element, [&](Number e) {
                       const std::optional<Bits> bits = elements(e);
                       return bits ? std::optional(converted(type, other, *bits)) : bits;
                     });
                   });
    propose_change(fitter, Proposal{"type-confused", "the bits are read as " + name_of(other)}.assuming(cost),
                   is_for, [&](Type type, Number element, const Elements& elements) {
                     const std::optional<Bits> bits = repacked(type, other, element, elements);
                     return bits ? std::optional(converted(other, type, *bits)) : bits;
                   });
  }
}

// A scalar is no array: whatever the element, its first bytes are read.
void propose_confused_scalars(ModelFitter& fitter) {
  for (const Type other : {Type::F64, Type::F32}) {
    fitter.propose(
        {"type-confused", "a scalar is passed as " + name_of(other) + ", and its low bits are read"},
        {.load = [&](std::size_t n, Number element, unsigned c) {
          const Input& input = fitter.input(n);
          const Bits bits = fitter.loaded(n, element, c);
          return input.form == Form::Scalar && is_float(input.type)
                     ? converted(input.type, other, bits) & mask_of(input.type)
                     : bits;
        }});
  }
}

void propose_spread_signs(ModelFitter& fitter) {
  for (const unsigned bytes : {4U, 8U, 2U}) {
    for (const bool adds : {false, true}) {
      const auto lane = [&](Type type, Number element, const Elements& elements) -> std::optional<Bits> {
        const Number place = element % (bytes / size_of(type));
        Bits word = 0;
        for (Number k = 0; k <= place; ++k) {
          const Bits part = static_cast<Bits>(to_signed(type, elements(element - place + k).value_or(0)))
                            << (k * width_of(type));
          word = adds ? word + part : word | part;
        }
        return (word >> (place * width_of(type))) & mask_of(type);
      };
      const Proposal proposal{"sign-spreads", fmt::format("sign-extended lanes are {} into words of {} bits",
                                                          adds ? "added" : "ORed", 8 * bytes)};
      propose_change(
          fitter, proposal.assuming((bytes == 4 ? 1 : 2) + (adds ? 2 : 0)),
          [&](Type type) { return is_integer(type) && size_of(type) < bytes; }, lane);
    }
  }
}

}  // namespace

void propose_packings(ModelFitter& fitter) {
  if (std::ranges::count(fitter.program().inputs, Form::Scalar, &Input::form) != 0)
    propose_confused_scalars(fitter);
  propose_confusions(fitter);
  propose_spread_signs(fitter);
}

}  // namespace lockstep::causes
