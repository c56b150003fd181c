#include "engine/inputs/terms.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

bool has_sign(Type type) { return is_float(type) || is_signed_integer(type); }

// `most` places at most, with both ends among them.
std::vector<std::uint64_t> some_places(std::uint64_t count, std::uint64_t most, std::uint64_t stream) {
  std::vector<std::uint64_t> places;
  for (std::uint64_t i = 0; i < std::min(count, most); ++i) {
    const std::uint64_t end = i == 0 ? count - 1 : 0;
    const std::uint64_t any = count <= most ? i - 1 : random_bits(~stream, i) % count;
    places.push_back(i < 2 ? end : any);
  }
  return places;
}

Column addends(Type type, std::uint64_t count, std::uint64_t stream) {
  const Bits room = is_float(type) ? low_bits(fraction_bits_of(type) + 1) : largest_of(type);
  const std::vector<std::uint64_t> places = some_places(count, room, stream);
  Column terms(count);
  for (const std::uint64_t place : places) {
    const Bits bits = random_bits(stream, place);
    const Bits size = 1 + ((bits >> 1U) % (room / places.size()));
    const bool negative = has_sign(type) && (bits & 1U) != 0;
    terms[place] =
        is_float(type) ? round_to(type, negative, size, -3) : (negative ? 0 - size : size) & mask_of(type);
  }
  return terms;
}

Column factors(Type type, std::uint64_t count, std::uint64_t stream) {
  Column terms(count);
  for (std::uint64_t i = 0; i < count; ++i)
    terms[i] = whole_number(type, has_sign(type) && (random_bits(stream, i) & 1U) != 0 ? -1 : 1);
  // Each doubles the product at most twice, and 3^5 fits a bf16.
  const unsigned of_floats = size_of(type) == 1 ? 1 : 5;
  const unsigned most = is_float(type) ? of_floats : (width_of(type) - 2) / 2;
  for (const std::uint64_t place : some_places(count, most, stream)) {
    const std::int64_t factor = 2 + static_cast<std::int64_t>(random_bits(stream, place) >> 63U);
    terms[place] = is_float(type) && place % 3 == 1 ? round_to(type, 0.75) : whole_number(type, factor);
  }
  return terms;
}

// Of a float type. f8e4m3 ends at 448.
double reach_of(Type type) { return size_of(type) == 1 ? 256 : 2048; }

Bits extreme_of(Type type, bool greatest) {
  if (is_float(type)) return round_to(type, greatest ? reach_of(type) : -reach_of(type));
  return greatest ? largest_of(type) : smallest_of(type);
}

// Strictly between those.
Column middling(Type type, std::uint64_t count, std::uint64_t stream) {
  Column terms(count);
  for (std::uint64_t i = 0; i < count; ++i) {
    const auto number = static_cast<std::int64_t>(random_bits(stream, i) >> 44U) - (1 << 19U);
    const Bits middle = (random_bits(stream, i) % (mask_of(type) - 3)) + 2 + smallest_of(type);
    terms[i] = is_float(type) ? round_to(type, (static_cast<double>(number) + 0.5) * reach_of(type) / 0x1p20)
                              : middle & mask_of(type);
  }
  return terms;
}

// The least and the greatest are often at an end, and often there twice.
Column rivals(Type type, std::uint64_t count, std::uint64_t stream) {
  Column terms = middling(type, count, stream);
  for (std::uint64_t n = 0; n < 4 && count > 1; ++n) {
    const Bits bits = random_bits(~stream, n);
    if (bits % 4 == 0) continue;
    terms[bits % 4 == 1 ? (count - 1) * (bits >> 63U) : (bits >> 2U) % count] = extreme_of(type, n % 2 != 0);
  }
  return terms;
}

// All but one, at most, are the identity.
Column needle(bool identity, std::uint64_t count, std::uint64_t stream) {
  Column terms(count, identity ? 1 : 0);
  const Bits bits = random_bits(stream, 0);
  if (count != 0 && bits % 3 != 0) terms[bits % 3 == 1 ? count - 1 : (bits >> 8U) % count] ^= 1U;
  return terms;
}

}  // namespace

Bits whole_number(Type type, std::int64_t value) {
  return is_float(type) ? round_to(type, static_cast<double>(value)) : from_signed(type, value);
}

Column tame_terms(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream) {
  if (type == Type::Bool) return needle(combines == "and" || combines.ends_with("min"), count, stream);
  if (combines == "add" || combines == "sub") return addends(type, count, stream);
  if (combines == "mul") return factors(type, count, stream);
  if (combines.ends_with("min") || combines.ends_with("max") || is_float(type))
    return rivals(type, count, stream);
  return wild_terms(combines, type, count, stream);
}

bool one_term_decides(std::string_view combines) {
  return combines.ends_with("min") || combines.ends_with("max") || combines == "and" || combines == "or";
}

Column decided_by_the_first(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream) {
  const bool greatest = combines.ends_with("max") || combines == "or";
  Column terms = type == Type::Bool ? Column(count, greatest ? 0 : 1) : middling(type, count, stream);
  if (count != 0) terms[0] = extreme_of(type, greatest);
  return terms;
}

Column decided_by_the_last(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream) {
  Column terms = decided_by_the_first(combines, type, count, stream);
  std::ranges::reverse(terms);
  return terms;
}

Column beaten_by_zero(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream) {
  const Bits sign = has_sign(type) ? Bits{1} << (width_of(type) - 1) : 0;
  Column terms = middling(type, count, stream);
  for (Bits& term : terms) term = (combines == "max" ? term | sign : term & ~sign) | 1U;
  return terms;
}

Column wild_terms(std::string_view combines, Type type, std::uint64_t count, std::uint64_t stream) {
  Bits odd = combines == "mul" ? 1 : 0;
  if (combines == "compose") odd = Bits{1} << (width_of(type) / 2);
  Column terms(count);
  for (std::uint64_t i = 0; i < count; ++i) terms[i] = (random_bits(stream, i) | odd) & mask_of(type);
  return terms;
}

}  // namespace lockstep
