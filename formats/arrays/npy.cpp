#include "formats/arrays/npy.hpp"

#include <algorithm>
#include <charconv>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "program/type_spelling.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 10000;  // as in NumPy
constexpr std::size_t kMostAxes = 64;          // likewise
constexpr std::size_t kAlignment = 64;

std::string_view take(std::string_view& bytes, std::uint64_t size) {
  if (size > bytes.size()) throw Error("the file ends within its header");
  const std::string_view taken = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return taken;
}

Bits number_in(std::string_view bytes, bool big_endian = false) {
  Bits bits = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i)
    bits = bits << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  return bits;
}

void append(std::string& bytes, Bits bits, unsigned size) {
  for (unsigned i = 0; i < size; ++i) bytes += static_cast<char>(bits >> (8 * i));
}

// A Python dictionary, here without its blanks and with one kind of quote.
std::string take_header(std::string_view& bytes) {
  if (bytes.starts_with("PK")) throw Error("it is a ZIP archive; if numpy.savez wrote it, name it .npz");
  if (!bytes.starts_with(kMagic)) throw Error("it is no .npy file");
  const Bits version = number_in(take(bytes, kMagic.size() + 2).substr(kMagic.size(), 1));
  if (version < 1 || version > 3) throw Error("it is of version {}; Lockstep reads 1 to 3", version);
  const Bits size = number_in(take(bytes, version == 1 ? 2 : 4));
  if (size > kLongestHeader) throw Error("its header is over {} bytes", kLongestHeader);
  std::string header(take(bytes, size));
  std::erase_if(header, [](char c) { return is_one_of(c, kBlanks); });
  std::ranges::replace(header, '"', '\'');
  return header;
}

// What follows the key and `opening`, up to one of `closings`.
std::string entry(const std::string& header, std::string_view key, std::string_view opening,
                  std::string_view closings) {
  const std::string start = fmt::format("'{}':{}", key, opening);
  const std::size_t at = header.find(start);
  const std::size_t end = at == std::string::npos ? at : header.find_first_of(closings, at + start.size());
  if (end == std::string::npos) throw Error("its header has no plain '{}'", key);
  return header.substr(at + start.size(), end - at - start.size());
}

Type type_of(const std::string& code, std::optional<Type> wanted) {
  if (const std::optional<Type> own = find_numpy_code(code)) return agreed_type(own, wanted);
  const std::string bare = code.substr(std::min(code.find_first_not_of("<>|="), code.size()));
  if (bare == "f1") return agreed_type(Type::F8E5M2, wanted);  // as ml_dtypes saves it
  if (wanted && bare == numpy_code(*wanted)) return *wanted;
  if (bare.starts_with('V'))
    throw Error("it holds raw bytes ('{}'), which need the type bf16, f8e4m3 or f8e5m2, of their size",
                shortened(code));
  throw Error("Lockstep has no type for its '{}'", shortened(code));
}

struct Extent {
  Shape lengths;
  std::uint64_t count = 1;
};

Extent extent_of(const std::string& shape) {
  Extent extent;
  for (std::string& part : split(shape, ',')) {
    if (part.ends_with('L')) part.pop_back();  // Python 2
    if (part.empty()) continue;
    if (!is_made_of(part, kDigits)) throw Error("its shape ({}) is not of whole numbers", shortened(shape));
    std::uint64_t length = UINT64_MAX;  // which stays if it overflows
    std::from_chars(part.data(), part.data() + part.size(), length);
    if (length > kMostNpyValues || extent.count * length > kMostNpyValues)
      throw Error("its shape ({}) has more than {} values", shortened(shape), kMostNpyValues);
    extent.count *= length;
    extent.lengths.push_back(length);
  }
  if (extent.lengths.size() > kMostAxes) throw Error("it has more than {} dimensions", kMostAxes);
  return extent;
}

// Where Fortran's order, in which the first index runs fastest, keeps an element.
std::uint64_t fortran_place(std::uint64_t element, const std::vector<std::uint64_t>& lengths) {
  std::uint64_t place = 0;
  for (std::size_t axis = lengths.size(); axis-- > 0;) {
    place = (place * lengths[axis]) + (element % lengths[axis]);
    element /= lengths[axis];
  }
  return place;
}

}  // namespace

TypedColumn parse_npy(std::string_view bytes, std::optional<Type> wanted) {
  const std::string header = take_header(bytes);
  const std::string code = entry(header, "descr", "'", "'");
  const std::string order = entry(header, "fortran_order", "", ",}");
  const bool is_fortran = order == "True";
  if (!is_fortran && order != "False") throw Error("its fortran_order is neither True nor False");
  const Extent extent = extent_of(entry(header, "shape", "(", ")"));

  TypedColumn column{.type = type_of(code, wanted), .shape = extent.lengths};
  const unsigned size = size_of(column.type);
  if (bytes.size() != extent.count * size)
    throw Error("its {} values need {} bytes, but it has {}", extent.count, extent.count * size,
                bytes.size());
  column.values.resize(extent.count);
  for (std::uint64_t i = 0; i < extent.count; ++i) {
    const std::uint64_t place = is_fortran ? fortran_place(i, extent.lengths) : i;
    column.values[i] = number_in(bytes.substr(place * size, size), code[0] == '>');
    if (column.values[i] > mask_of(column.type))
      throw Error("its element {} is {}, which is no bool", i, column.values[i]);
  }
  return column;
}

std::string npy_bytes(Type type, std::span<const Bits> values) {
  const std::string code = numpy_code(type);
  std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({},), }}",
                                   size_of(type) == 1 || code[0] == 'V' ? '|' : '<', code, values.size());
  std::string bytes(kMagic);
  append(bytes, 1, 2);  // version 1.0
  header.append(kAlignment - 1 - ((bytes.size() + 2 + header.size()) % kAlignment), ' ') += '\n';
  append(bytes, header.size(), 2);
  bytes += header;
  for (const Bits value : values) append(bytes, value, size_of(type));
  return bytes;
}

}  // namespace lockstep
