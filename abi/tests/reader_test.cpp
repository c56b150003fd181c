// The readers of Rust, manifests and constants by themselves, which need no libclang and no CUDA headers.

#include <random>

#include <gmock/gmock.h>

#include "abi/expression.hpp"
#include "abi/json.hpp"
#include "abi/names.hpp"
#include "abi/rust.hpp"
#include "abi/sources.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::abi {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

Declarations read(const std::string& file, const std::string& text,
                  const std::string& target_name = "linux-x86_64",
                  const std::set<std::string>& features = {}) {
  const Target& target = target_named(target_name);
  if (file.ends_with(".json")) return lay_out(parse_manifest(text, file).outline, target);
  const std::vector<Token> tokens = tokenize(text, file);
  Outline outline;
  read_rust({tokens, file}, "0", {target, features}, outline);
  return lay_out(outline, target);
}

std::string refusal(const std::string& file, const std::string& text) {
  try {
    read(file, text);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

std::string times(int count, const std::string& text) { return join(std::vector(count, text), ""); }

// The first type's size, and the offset of each of its fields.
std::string layout_of(const Declarations& declared) {
  const Type& type = declared.types.at(0).type;
  if (!type.record) return type.why_unknown;
  std::string text = fmt::format("{} bytes:", type.size);
  for (const auto& field : type.record->fields) text += fmt::format(" {}@{}", field.name, field.offset);
  return text;
}

TEST(Reader, LaysOutARustStructForEachTarget) {
  const std::string fields = " struct S { a: u8, b: c_long, c: *mut u8, d: [u16; 3] }";
  EXPECT_EQ(layout_of(read("a.rs", "#[repr(C)]" + fields)), "32 bytes: a@0 b@8 c@16 d@24");
  EXPECT_EQ(layout_of(read("a.rs", "#[repr(C)]" + fields, "windows-x86_64")), "24 bytes: a@0 b@4 c@8 d@16");
  EXPECT_EQ(layout_of(read("a.rs", "#[repr(C)]" + fields, "windows-x86")), "20 bytes: a@0 b@4 c@8 d@12");
  EXPECT_EQ(layout_of(read("a.rs", "#[repr(C, packed)]" + fields)), "23 bytes: a@0 b@1 c@9 d@17");
  EXPECT_THAT(layout_of(read("a.rs", fields)), HasSubstr("no repr(C)"));
}

TEST(Reader, TakesARustFunctionsSymbolAndArguments) {
  const Declarations declared =
      read("a.rs", R"(extern "C" { #[link_name = "cuMemFree_v2"] fn release(at: u64, by: f32) -> i32; })");
  ASSERT_THAT(declared.functions, ElementsAre(Field(&Function::symbol, "cuMemFree_v2")));
  EXPECT_THAT(declared.functions[0].signature.arguments,
              ElementsAre(Field(&Type::size, 8), Field(&Type::kind, Type::Kind::Float)));
}

TEST(Reader, HeedsFeaturesAndTargetsInRust) {
  const std::string text = R"(#[cfg(feature = "wide")] const N: u32 = 1 << 6;
                              #[cfg(not(any(feature = "wide", windows)))] const N: u32 = 0x2_0;)";
  EXPECT_THAT(read("a.rs", text).constants, ElementsAre(Field(&Constant::value, 32)));
  EXPECT_THAT(read("a.rs", text, "linux-x86_64", {"wide"}).constants,
              ElementsAre(Field(&Constant::value, 64)));
  EXPECT_THAT(read("a.rs", text, "windows-x86").constants, testing::IsEmpty());
}

TEST(Reader, EvaluatesOnlyWhatItCanBeSureOf) {
  const auto value = [](const char* text) {
    return evaluate(text, Language::C, [](const std::string&) { return std::nullopt; });
  };
  EXPECT_EQ(value("1 | 2 << 1 + 1"), 9);
  EXPECT_EQ(value("((CUstream)0x2) - 010"), -6);
  for (const char* text : {"1.5", "1e3", "F(3)", "~0u >> 1", "1 < 2", "1 && 2", "1 ? 2 : 3", "", "1 << 64"})
    EXPECT_EQ(value(text), std::nullopt) << text;
  EXPECT_TRUE(is_same_value(-1, 0xffffffff));
  EXPECT_FALSE(is_same_value(0, std::int64_t{1} << 32U));
}

TEST(Reader, RefusesBadInputWithItsPlace) {
  EXPECT_EQ(refusal("a.rs", "\nint cuInit(int);"), "a.rs:2: expected a Rust item, not 'int'");
  EXPECT_EQ(refusal("a.rs", "mod a {\n"), "a.rs:1: this bracket is never closed");
  EXPECT_THAT(refusal("a.rs", times(100, "(")), HasSubstr("more than 64 deep"));
  EXPECT_THAT(refusal("a.rs", "type T = " + times(100, "*mut ") + "u8;"), HasSubstr("more than 64 deep"));
  EXPECT_THAT(refusal("a.json", R"({"schema":1,"constants":{"A":1,"A":2}})"), HasSubstr("A is given twice"));
  EXPECT_THAT(refusal("a.json", times(100, "[")), HasSubstr("more than 64 deep"));
  EXPECT_THAT(refusal("a.json", "{\n,"), HasSubstr("line 2"));
  EXPECT_THAT(refusal("a.json", R"({"schema": 1, "function": []})"), HasSubstr("the nearest is 'functions'"));
  EXPECT_THAT(refusal("a.json", R"({"schema": 1, "types": {"T": "*int"}})"),
              StartsWith("a.json#/types/T: 'int'"));
  EXPECT_EQ(refusal("a.json", R"({"schema": 1, "functions": [{"name": "cuInit"}]})"),
            "a.json#: 'lookup' is missing");
  EXPECT_THAT([] { audit_binding({.sources = {{"a.py", ""}}}, ""); },
              ThrowsMessage<Error>(HasSubstr("is not C or C++")));
}

// Under the sanitizers this also finds a read past the end of the text or of the tokens.
TEST(Reader, ReadsOrRefusesAFileWithAPieceCutOut) {
  std::mt19937 random(1);
  for (const std::string name : {"generated.rs", "by_address.json"}) {
    const std::string whole = read_file(LOCKSTEP_SOURCE_DIR "/fixtures/abi/" + name);
    ASSERT_EQ(refusal(name, whole), "");
    std::set<bool> outcomes;
    for (int n = 0; n < 200; ++n) {
      const std::size_t at = random() % whole.size();
      const std::size_t length = n % 4 == 0 ? std::string::npos : 1 + (random() % 12);
      const std::string why = refusal(name, std::string(whole).erase(at, length));
      EXPECT_THAT(why, testing::AnyOf("", StartsWith(name)));
      outcomes.insert(why.empty());
    }
    EXPECT_EQ(outcomes.size(), 2) << name << ": some must be read, and some refused";
  }
}

}  // namespace
}  // namespace lockstep::abi
