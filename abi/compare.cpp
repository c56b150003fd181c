#include "abi/compare.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

using Kind = Type::Kind;

std::string bytes(std::uint64_t count) { return fmt::format("{} byte{}", count, count == 1 ? "" : "s"); }

std::string described(const Type& type) {
  const auto bits = [&](std::string_view noun) {
    return fmt::format("{} {}-bit {}", type.size == 1 ? "an" : "a", 8 * type.size, noun);
  };
  switch (type.kind) {
    case Kind::Integer: return bits("integer");
    case Kind::Float: return bits("float");
    case Kind::Pointer: return bits("pointer");
    case Kind::Array: return "an array of " + bytes(type.size);
    case Kind::Record: return "a struct of " + bytes(type.size);
    case Kind::Opaque: return "an opaque type";
    default: return "void";
  }
}

// A struct of one number or pointer is passed as that is.
const Type& unwrapped(const Type& type) {
  const bool wraps =
      type.record && type.record->fields.size() == 1 && type.record->fields[0].type.size == type.size;
  return wraps ? unwrapped(type.record->fields[0].type) : type;
}

const Type& unwrapped(const Type&&) = delete;  // The result would dangle.

// So that srcPitch, src_pitch and bindgen's type_ find their fields.
std::string loose(const std::string& name) { return lower_case(replace_all(name, "_", "")); }

bool is_untyped(const Type* type) {
  return type == nullptr || type->kind == Kind::Void || type->kind == Kind::Opaque;
}

bool is_bytes(const Type& type) { return type.kind == Kind::Array && type.inner->size == 1; }

class Comparer {
 public:
  void signatures(const std::string& prefix, const Signature& ours, const Signature& theirs) {
    if (ours.convention != theirs.convention)
      differ("convention", prefix + "calling convention", ours.convention, theirs.convention);
    types(prefix + "result", ours.result, theirs.result);
    const auto count = [](const Signature& one) {
      return fmt::format("{}{}", one.arguments.size(), one.is_variadic ? " or more" : "");
    };
    if (!ours.has_prototype && !theirs.arguments.empty()) {
      made.uncompared.push_back({prefix + "arguments", "it has no prototype"});
    } else if (count(ours) != count(theirs)) {
      differ("count", prefix + "number of arguments", count(ours), count(theirs));
    } else {
      for (std::size_t n = 0; n < ours.arguments.size(); ++n)
        types(fmt::format("{}argument {}", prefix, n + 1), ours.arguments[n], theirs.arguments[n]);
    }
  }

  void types(const std::string& what, const Type& ours, const Type& theirs) {
    if (is_in_doubt(what, ours, theirs)) return;
    const Type& a = theirs.record ? ours : unwrapped(ours);
    const Type& b = ours.record ? theirs : unwrapped(theirs);
    const bool is_array = a.kind == Kind::Array || b.kind == Kind::Array;
    if (a.size != b.size || (!is_array && (a.kind == Kind::Float) != (b.kind == Kind::Float))) {
      differ("width", what, described(a), described(b));
    } else if (a.signature && b.signature) {
      signatures(what + ", ", *a.signature, *b.signature);
    } else if (a.kind == Kind::Pointer && b.kind == Kind::Pointer) {
      pointees(what, a.inner.get(), b.inner.get());
    }
    pair(what, a, b);
    if (a.kind == Kind::Array && b.kind == Kind::Array) pair(what, *a.inner, *b.inner);
  }

  void records(const Record& ours, const Record& theirs) {
    if (ours.size != theirs.size) differ("size", "size", bytes(ours.size), bytes(theirs.size));
    if (ours.align < theirs.align && ours.states_align) {
      differ("alignment", "alignment", bytes(ours.align), bytes(theirs.align));
    } else if (ours.align < theirs.align) {
      made.uncompared.push_back({"alignment", "it is not stated"});
    }
    for (const Field& field : ours.fields) {
      if (is_filler(field)) continue;
      auto same = std::ranges::find(theirs.fields, field.name, &Field::name);
      if (same == theirs.fields.end())
        same = std::ranges::find(theirs.fields, loose(field.name),
                                 [](const Field& one) { return loose(one.name); });
      if (same == theirs.fields.end()) {
        stranger(field, ours, theirs);
        continue;
      }
      if (field.offset != same->offset && field.type.kind != Kind::Unknown)
        differ("offset", "offset of " + field.name, std::to_string(field.offset),
               std::to_string(same->offset));
      types(field.name, field.type, same->type);
    }
  }

  Comparison made;

 private:
  void differ(const char* kind, std::string what, std::string ours, std::string theirs) {
    made.differences.push_back({kind, std::move(what), std::move(ours), std::move(theirs)});
  }

  bool is_in_doubt(const std::string& what, const Type& ours, const Type& theirs) {
    if (ours.kind != Kind::Unknown && theirs.kind != Kind::Unknown) return false;
    made.uncompared.push_back({what, (ours.kind == Kind::Unknown ? ours : theirs).why_unknown});
    return true;
  }

  void pair(const std::string& what, const Type& ours, const Type& theirs) {
    if (ours.record && theirs.record) made.pairs.push_back({ours.record.get(), theirs.record.get(), what});
  }

  void pointees(const std::string& what, const Type* ours, const Type* theirs) {
    if (is_untyped(ours) || is_untyped(theirs) || is_in_doubt(what, *ours, *theirs)) return;
    if (ours->kind == Kind::Array && ours->size != theirs->size) ours = ours->inner.get();
    if (ours->record && theirs->record) {
      pair(what, *ours, *theirs);
    } else if ((!ours->record || theirs->size != 1) && (!theirs->record || ours->size != 1)) {
      // A pointer to bytes may stand for one to any struct.
      types("what " + what + " points to", *ours, *theirs);
    }
  }

  // A field that they have no name for may be renamed, or newer than they are. It is wrong only if it lies
  // across their fields, or on one that we have elsewhere.
  void stranger(const Field& field, const Record& ours, const Record& theirs) {
    const auto is_in_the_way = [&](const Field& other) {
      const bool overlaps =
          other.offset < field.offset + field.type.size && field.offset < other.offset + other.type.size;
      const auto same = std::ranges::find(ours.fields, other.name, &Field::name);
      if (!overlaps || is_filler(other)) return false;
      if (same != ours.fields.end()) return same->offset != other.offset;
      const bool is_scalar = other.type.kind != Kind::Record && other.type.kind != Kind::Array;
      return is_scalar && (other.offset != field.offset || other.type.size != field.type.size);
    };
    const auto other = std::ranges::find_if(theirs.fields, is_in_the_way);
    const bool is_blob = is_bytes(field.type) || field.type.record || field.type.size == ours.size;
    if (other != theirs.fields.end() && !theirs.is_union && !is_blob) {
      differ("field", fmt::format("at offset {}", field.offset),
             fmt::format("{} ({})", field.name, bytes(field.type.size)),
             fmt::format("{} ({} from {})", other->name, bytes(other->type.size), other->offset));
    } else {
      made.uncompared.push_back({field.name, "the headers have no field of that name"});
    }
  }
};

}  // namespace

Comparison compare(const Signature& ours, const Signature& theirs) {
  Comparer comparer;
  comparer.signatures("", ours, theirs);
  return std::move(comparer.made);
}

Comparison compare(const Type& ours, const Type& theirs) {
  if (ours.signature && theirs.signature) return compare(*ours.signature, *theirs.signature);
  Comparer comparer;
  comparer.types("type", ours, theirs);
  return std::move(comparer.made);
}

Comparison compare(const Record& ours, const Record& theirs) {
  Comparer comparer;
  comparer.records(ours, theirs);
  return std::move(comparer.made);
}

bool is_filler(const Field& field) {
  static const std::vector<std::string> globs{"reserved*", "pad",       "pad?",
                                              "padding*",  "*padding",  "unused*",
                                              "bindgen*",  "bitfield*", "internalpadding*"};
  // cudaDeviceProp's reservedSharedMemPerBlock is a real field.
  return any_glob_matches(globs, loose(field.name)) && !loose(field.name).starts_with("reservedshared");
}

void Pairs::add(const std::vector<Pairing>& pairs, const std::string& owner) {
  for (const Pairing& pair : pairs) {
    if (!seen_.emplace(pair.ours, pair.theirs).second) continue;
    waiting_.push_back(
        {pair.ours, pair.theirs, pair.ours->name.empty() ? owner + '.' + pair.path : pair.ours->name});
  }
}

std::optional<Pairing> Pairs::next() {
  if (waiting_.empty()) return std::nullopt;
  Pairing first = std::move(waiting_.front());
  waiting_.pop_front();
  return first;
}

bool Pairs::has(const Record* ours) const {
  const auto found = seen_.lower_bound({ours, nullptr});
  return found != seen_.end() && found->first == ours;
}

}  // namespace lockstep::abi
