#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

// A value of any type, as its bits, extended with zeros.
using Bits = std::uint64_t;

// An array's values in element order, with an element's components side by side.
using Column = std::vector<Bits>;

enum class Type : std::uint8_t {
  Bool,
  I8,
  I16,
  I32,
  I64,
  U8,
  U16,
  U32,
  U64,
  F16,
  BF16,
  F32,
  F64,
  F8E4M3,
  F8E5M2
};

inline constexpr std::array kIntegerTypes{Type::I8, Type::I16, Type::I32, Type::I64,
                                          Type::U8, Type::U16, Type::U32, Type::U64};

inline constexpr std::array kFloatTypes{Type::F16, Type::BF16,   Type::F32,
                                        Type::F64, Type::F8E4M3, Type::F8E5M2};

constexpr bool is_signed_integer(Type type) { return type >= Type::I8 && type <= Type::I64; }
constexpr bool is_integer(Type type) { return type >= Type::I8 && type <= Type::U64; }
constexpr bool is_float(Type type) { return type >= Type::F16; }

// Bytes in memory. A bool takes one, which holds 0 or 1.
constexpr unsigned size_of(Type type) {
  constexpr std::array<unsigned, 15> kSizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 1};
  return kSizes[static_cast<std::size_t>(type)];
}

// Bits that carry the value.
constexpr unsigned width_of(Type type) { return type == Type::Bool ? 1 : 8 * size_of(type); }

// Of a float type: the bits stored after the point.
constexpr unsigned fraction_bits_of(Type type) {
  constexpr std::array<unsigned, 6> kBits{10, 7, 23, 52, 3, 2};
  return kBits[static_cast<std::size_t>(type) - static_cast<std::size_t>(Type::F16)];
}

constexpr Bits low_bits(unsigned count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }
constexpr Bits mask_of(Type type) { return low_bits(width_of(type)); }

// The bits of an integer type's largest and smallest values.
constexpr Bits largest_of(Type type) { return is_signed_integer(type) ? mask_of(type) >> 1U : mask_of(type); }
constexpr Bits smallest_of(Type type) { return is_signed_integer(type) ? largest_of(type) + 1 : 0; }

// Two's complement, wrapped to the type.
constexpr Bits from_signed(Type type, std::int64_t value) { return static_cast<Bits>(value) & mask_of(type); }
constexpr std::int64_t to_signed(Type type, Bits bits) {
  const unsigned spare = 64 - width_of(type);
  return static_cast<std::int64_t>(bits << spare) >> spare;
}

constexpr bool is_negative(Type type, Bits bits) {
  return is_signed_integer(type) && bits > largest_of(type);
}

// An integer's distance from zero.
constexpr Bits magnitude_of(Type type, Bits bits) {
  return is_negative(type, bits) ? (Bits{0} - bits) & mask_of(type) : bits;
}

// The unsigned integer type of `bytes` bytes.
Type unsigned_type(unsigned bytes);

std::string name_of(Type type);
std::string names_of(const std::vector<Type>& types);  // "i32, f32"
std::optional<Type> find_type(std::string_view name);
std::vector<std::string> type_names();

}  // namespace lockstep
