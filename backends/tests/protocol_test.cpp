#include "backends/adapters/protocol.hpp"

#include <gmock/gmock.h>

#include "backends/adapters/command.hpp"
#include "backends/adapters/request.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "program/text.hpp"

namespace lockstep::adapters {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// The first JSON example on the protocol's page that has `mark` in it, without its layout.
std::string documented(const std::string& mark) {
  const std::string page = read_file(LOCKSTEP_SOURCE_DIR "/docs/protocol.md");
  const std::size_t start = page.find("```json\n{\"kind\": \"" + mark) + 8;
  return replace_all(replace_all(page.substr(start, page.find("```", start) - start), "\n", ""), " ", "");
}

std::string sent_for(Type type, Bits bits) {
  Program program;
  program.outputs.push_back({"out", {program.literal(type, bits)}});
  return encode({.program = program, .inputs = {{}}, .outputs = {{}}});
}

TEST(Protocol, ARunIsSentAsThePageShowsIt) {
  Program program;
  const Expr a = program.add({.name = "a"});
  program.outputs.push_back({"out", {call("div_floor", {a, program.literal(Type::I32, 7)})}});
  EXPECT_EQ(encode({program, 41, 12, 5, 1U << 20U, {{256}, {}}, {{1024}}}), documented("run"));
}

TEST(Protocol, ConstantsAreSentExactly) {
  const std::vector<std::tuple<Type, Bits, std::string>> values{
      {Type::U64, ~Bits{0}, "18446744073709551615"},
      {Type::I8, 0x80, "-128"},
      {Type::Bool, 1, "1"},
      {Type::F32, 0x3dcccccd, "0.10000000149011612"},
      {Type::F32, 0x80000000, "-0"},
      {Type::F64, 1, "5e-324"},
      {Type::F16, 0xfc00, "-inf"},
      {Type::BF16, 0xffc0, "nan"},
      {Type::F8E4M3, 0x7e, "448"},
      {Type::F8E4M3, 0x78, "256"},
      {Type::F8E4M3, 0x7f, "nan"},
      {Type::F8E5M2, 0x01, "1.52587890625e-05"}};
  for (const auto& [type, bits, text] : values)
    EXPECT_THAT(sent_for(type, bits), HasSubstr("\"value\":\"" + text + '"'));
}

TEST(Protocol, OnlyWhatIsDeclaredIsSent) {
  const Ready ready = parse_ready(documented("ready"));
  const auto lack = [&](const std::string& text, const Input& input) {
    Program program{.inputs = {input}};
    program.outputs.push_back({"out", {parse_expression(text, program)}});
    return ready.lack_for(program);
  };
  EXPECT_EQ(lack("lt(f32(a), f32(add(a, a)))", {.name = "a"}), "");
  EXPECT_THAT(lack("add(a, neg(a))", {.name = "a"}), HasSubstr("lacks this operation"));
  EXPECT_THAT(lack("i32(lt(a, a))", {.name = "a"}), HasSubstr("for this type"));
  EXPECT_THAT(lack("i64(a)", {.name = "a"}), HasSubstr("no type i64"));
  EXPECT_THAT(lack("a", {.name = "a", .form = Form::Index}), HasSubstr("no index operands"));
  EXPECT_THAT(lack("a", {.name = "a", .route = Route::Shared}), HasSubstr("plain arrays"));
}

TEST(Protocol, ABadMessageIsRefusedWithItsCause) {
  const std::vector<std::array<std::string, 3>> changes{
      {R"("gpu":false)", R"("gpu":0)", "'gpu' must be true or false"},
      {R"("name":"mylib",)", "", "has no 'name'"},
      {R"("array",)", "", "a list that has \"array\""},
      {R"(["i32","f32"])", "1", "'operations.add' must be a list"},
      {R"("ready")", R"("done")", "began with 'done'"},
      {R"("0.3.1")", std::string(99, '['), "nested"},
      {"mylib", "my\xfflib", "no JSON object"}};
  for (const auto& [from, to, cause] : changes) {
    EXPECT_THAT([line = replace_all(documented("ready"), from, to)] { parse_ready(line); },
                ThrowsMessage<ProtocolError>(HasSubstr(cause)));
  }
  for (const char* line :
       {R"({"kind":"done","id":1})", R"({"kind":"done","id":1,"outputs":[{"type":"i32","count":-1}]})",
        R"({"kind":"error","id":1})", R"({"kind":"ready","id":1})", "[]", ""})
    EXPECT_THROW(parse_response(line, 1), ProtocolError) << line;
}

TEST(AdapterCommand, IsSplitAsAShellWouldButNeverExpanded) {
  EXPECT_THAT(command_for(R"( run  'a b' "c\"d" e\ f '' $HOME;* )", "").words,
              ElementsAre("run", "a b", "c\"d", "e f", "", "$HOME;*"));
  EXPECT_THAT(command_for("mine.py -v", "/my python").words, ElementsAre("/my python", "mine.py", "-v"));
  EXPECT_THROW(command_for("run 'open", ""), Error);
}

}  // namespace
}  // namespace lockstep::adapters
