#include "program/type_spelling.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

using enum Type;

// In lower case, or as `normal_form` gives them. CUDA has only 64-bit platforms, so a pointer's size is no
// question.
constexpr auto kSpellings = std::to_array<std::pair<Type, std::string_view>>({
    {Bool, "boolean,cbool"},
    {I8, "int8,char signed,schar,cschar"},
    {I16, "int16,short,short signed,cshort"},
    {I32, "int32,signed,intc,cint,torch.int"},
    {I64, "int64,long long,long long signed,longlong,cllong,intp,intptr,ptrdiff,ssize,torch.long"},
    {U8, "uint8,word8,char unsigned,uchar,ubyte,cuchar"},
    {U16, "uint16,word16,short unsigned,ushort,cushort"},
    {U32, "uint32,word32,unsigned,uintc,cuint"},
    {U64, "uint64,word64,long long unsigned,ulonglong,cullong,uintp,uintptr,size,csize"},
    {F16, "float16,fp16,half,nv_half"},
    {BF16, "bfloat16,nv_bfloat16"},
    {F32, "float32,fp32,single,cfloat,torch.float"},
    {F64, "float64,fp64,double,cdouble"},
    {F8E4M3, "float8_e4m3fn,nv_fp8_e4m3"},
    {F8E5M2, "float8_e5m2,nv_fp8_e5m2"},
});

constexpr auto kAmbiguous = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"int,integer", "i32 (as in C) or i64 (as in NumPy and 64-bit Haskell)"},
    {"uint,word", "u32 (as in CUDA) or u64 (as in NumPy and 64-bit Haskell)"},
    {"float", "f32 (as in C) or f64 (as in NumPy)"},
    {"long,long signed,clong", "i64 (as on Linux) or i32 (as on Windows)"},
    {"long unsigned,ulong,culong", "u64 (as on Linux) or u32 (as on Windows)"},
    {"char,cchar", "i8 (as on x86) or u8 (as on Arm)"},
    {"byte", "i8 (as in NumPy) or u8 (as in PyTorch)"},
});

std::map<std::string, Type> types_by_spelling() {
  std::map<std::string, Type> types;
  for (const auto& [type, spellings] : kSpellings) {
    types[name_of(type)] = type;
    for (const std::string& spelling : split(spellings, ',')) types[spelling] = type;
  }
  return types;
}

// In lower case and less its module, its outer underscores and `_t`. C's words may come in any order, and
// `int` adds nothing to the others.
std::string normal_form(std::string_view name) {
  std::string text = lower_case(trimmed(name));
  if (const std::size_t last = text.find_last_of(".:"); last != std::string::npos) text.erase(0, last + 1);
  if (text.ends_with("_t")) text.resize(text.size() - 2);
  text.erase(0, text.find_first_not_of('_'));
  text.erase(text.find_last_not_of('_') + 1);
  std::vector<std::string> words = split(text, ' ');
  std::erase(words, "");
  if (const auto plain = std::ranges::find(words, "int"); plain != words.end() && words.size() > 1)
    words.erase(plain);
  std::ranges::sort(words);
  return join(words, " ");
}

}  // namespace

std::optional<Type> find_spelled_type(std::string_view name) {
  if (const std::optional<Type> ours = find_type(name)) return ours;
  if (name == "Float") return F32;  // Only Haskell writes it so.
  if (name.find_first_of("<>|") == 0) return find_numpy_code(name);
  // To NumPy, these two are complex.
  if (name.ends_with("cfloat") || name.ends_with("cdouble")) return std::nullopt;
  static const std::map<std::string, Type> kTypes = types_by_spelling();
  for (const std::string& form : {lower_case(name), normal_form(name)}) {
    if (const auto found = kTypes.find(form); found != kTypes.end()) return found->second;
  }
  return std::nullopt;
}

void refuse_ambiguous_type(std::string_view name) {
  const std::string normal = normal_form(name);
  for (const auto& [spellings, choices] : kAmbiguous) {
    if (std::ranges::count(split(spellings, ','), normal) != 0)
      throw Error("the type '{}' is ambiguous; say {}", shortened(name), choices);
  }
}

Type spelled_type(std::string_view name) {
  if (const std::optional<Type> type = find_spelled_type(name)) return *type;
  refuse_ambiguous_type(name);
  // The nearest name would be a guess at the width.
  throw Error("unknown type '{}'; the types are {}", shortened(name), join(type_names(), ", "));
}

std::optional<Type> find_numpy_code(std::string_view code) {
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  for (const auto& [type, spellings] : kSpellings) {
    if (code == numpy_code(type) && code[0] != 'V') return type;
  }
  return std::nullopt;
}

std::string numpy_code(Type type) {
  const bool is_foreign = type == BF16 || type == F8E4M3 || type == F8E5M2;
  return fmt::format("{}{}", is_foreign ? 'V' : name_of(type)[0], size_of(type));
}

Type agreed_type(std::optional<Type> own, std::optional<Type> wanted) {
  if (own && wanted && own != wanted)
    throw Error("the values are of type {}, but {} is needed", name_of(*own), name_of(*wanted));
  if (!own && !wanted) throw Error("the type is missing, and the values name none");
  return own ? *own : *wanted;
}

}  // namespace lockstep
