#include <gmock/gmock.h>

#include <atomic>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Glob, StarCrossesSlashes) {
  EXPECT_TRUE(glob_matches("integer/*/edges", "integer/add/i8/edges"));
  EXPECT_TRUE(glob_matches("*/?8/*", "integer/add/i8/edges"));
  EXPECT_TRUE(glob_matches("a*b*c**", "abbbc"));
  EXPECT_FALSE(glob_matches("integer/add", "integer/add/i8/edges"));
  EXPECT_FALSE(glob_matches("*edge", "integer/add/i8/edges"));
}

TEST(Nearest, IgnoresCaseAndTakesTheFewestEdits) {
  EXPECT_EQ(nearest("NVRT", {"host", "nvcc", "nvrtc"}), "nvrtc");
  EXPECT_EQ(unknown_name("backend", "hots", {"host", "nvcc"}),
            "unknown backend 'hots'; the nearest is 'host'");
}

TEST(Text, StaysTextInShellsAndTerminals) {
  EXPECT_EQ(shell_word("integer/add/i8/edges"), "integer/add/i8/edges");
  EXPECT_EQ(shell_word("it's $(x)"), R"('it'\''s $(x)')");
  EXPECT_EQ(shell_word(""), "''");
  EXPECT_EQ(printable("a\xe2\x81\xa9z\xe2\x80\xa6"), "a z\xe2\x80\xa6");
  EXPECT_EQ(printable("a\x1b[2J\nb"), "a [2J\nb");
  EXPECT_EQ(plain_name("../a b*"), "___a_b_");
  EXPECT_EQ(first_lines("a\n\nb\nc\n", 2), "a\nb\n(1 more lines)");
}

TEST(Files, RoundTripAndNameWhatWentWrong) {
  const TemporaryFolder folder;
  const fs::path path = folder.path() / "new" / "file";
  write_file(path, std::string("a\0b", 3));
  EXPECT_EQ(read_file(path), std::string("a\0b", 3));
  EXPECT_THAT([&] { read_file(path, 2); }, ThrowsMessage<Error>(HasSubstr("limit of 2 bytes")));
  EXPECT_THAT([&] { read_file("/dev/zero", 10); }, ThrowsMessage<Error>(HasSubstr("limit of 10 bytes")));
  EXPECT_THAT([&] { read_file(folder.path()); }, ThrowsMessage<Error>(HasSubstr("Is a directory")));
  EXPECT_THAT([&] { write_file(path / "below", ""); }, ThrowsMessage<Error>(HasSubstr("cannot make")));
}

TEST(ParallelFor, VisitsEachIndexOnceAndPassesOnAnException) {
  std::atomic<std::size_t> sum = 0;
  parallel_for(101, 4, [&](std::size_t i) { sum += i; });
  EXPECT_EQ(sum, 5050U);
  EXPECT_THROW(parallel_for(8, 4, [](std::size_t) { throw Error("no"); }), Error);
}

}  // namespace
}  // namespace lockstep
