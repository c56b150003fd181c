// The disk cache and child processes.
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "base/system/disk_cache.hpp"
#include "base/system/process.hpp"
#include "base/tests/refusal.hpp"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;
using Event = Process::Event;

// Reached only when a test fails.
constexpr Seconds kPatience{60};
constexpr Seconds kMoment{0.1};

class Cache : public testing::Test {
 protected:
  // Returns the entry's file.
  [[nodiscard]] fs::path stored(const std::string& key, const std::string& contents) const {
    cache.store(key, contents);
    for (const fs::path& file : fs::directory_iterator(folder.path())) {
      if (read_file(file).ends_with(contents)) return file;
    }
    throw Error("nothing was stored for {}", key);
  }

  static void age(const fs::path& file, int hours) {
    fs::last_write_time(file, fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  TemporaryFolder folder;
  DiskCache cache{folder.path()};
};

TEST_F(Cache, GivesBackWhatWasLastStored) {
  const std::string binary("\0\xff\n\0", 4);
  EXPECT_EQ(cache.find("key"), std::nullopt);
  cache.store("key", "old");
  cache.store("key", binary);
  cache.store("../a/key", "");
  EXPECT_EQ(DiskCache(folder.path()).find("key"), binary);
  EXPECT_EQ(cache.find("../a/key"), "");
}

TEST_F(Cache, AnEntryDamagedOrCutShortAnywhereIsAMiss) {
  const fs::path file = stored("key", "contents");
  const std::string whole = read_file(file);
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string damaged = whole;
    damaged[at] ^= 1;
    write_file(file, damaged);
    EXPECT_EQ(cache.find("key"), std::nullopt) << "damaged at " << at;
    write_file(file, whole.substr(0, at));
    EXPECT_EQ(cache.find("key"), std::nullopt) << "cut at " << at;
  }
  cache.store("key", "contents");
  EXPECT_EQ(cache.find("key"), "contents");
}

TEST_F(Cache, AnEntryUnderAnothersNameIsAMiss) {
  const fs::path first = stored("a", "first");
  write_file(stored("b", "second"), read_file(first));
  EXPECT_EQ(cache.find("a"), "first");
  EXPECT_EQ(cache.find("b"), std::nullopt);
}

TEST_F(Cache, TrimKeepsTheLastUsedThatFit) {
  const fs::path oldest = stored("oldest", "one");
  age(oldest, 3);
  age(stored("middle", "two"), 2);
  age(stored("newest", "six"), 1);
  EXPECT_EQ(cache.find("oldest"), "one");
  cache.trim(2 * fs::file_size(oldest));
  EXPECT_EQ(cache.find("oldest"), "one");
  EXPECT_EQ(cache.find("middle"), std::nullopt);
  EXPECT_EQ(cache.find("newest"), "six");
}

TEST_F(Cache, TrimRemovesDraftsAndLeavesForeignFiles) {
  const std::string entry = stored("key", "contents");
  const std::string draft = entry + ".12-ab.tmp";
  const std::vector<fs::path> foreign{folder.path() / "notes.txt", folder.path() / "my.lockstep-cache",
                                      entry + ".saved", folder.path() / "below" / fs::path(entry).filename()};
  write_file(draft, "half");
  for (const fs::path& file : foreign) write_file(file, "mine");
  cache.trim(0);
  EXPECT_FALSE(fs::exists(entry));
  EXPECT_FALSE(fs::exists(draft));
  for (const fs::path& file : foreign) EXPECT_TRUE(fs::exists(file)) << file;
}

TEST_F(Cache, AnUnwritableOneOnlyMisses) {
  // Below a file, because permissions do not stop root.
  write_file(folder.path() / "file", "");
  const DiskCache unwritable(folder.path() / "file" / "cache");
  unwritable.store("key", "contents");
  unwritable.trim(0);
  EXPECT_EQ(unwritable.find("key"), std::nullopt);
  EXPECT_THAT(refusal_of([&] { unwritable.require_writable(); }), HasSubstr("file/cache"));
  EXPECT_NO_THROW(cache.require_writable());
}

std::vector<std::string> shell(const std::string& script) { return {"sh", "-c", script}; }

std::string next_line(Process& process) {
  std::string line;
  return process.next(line, kPatience) == Event::Line ? line : "(no line)";
}

TEST(Process, ExchangesLinesApartFromItsOutput) {
  Process process(
      shell(R"(echo out; read -r word <&3; echo err >&2; printf '%s\n\ncut' "$word" >&3; exit 7)"));
  process.send("hello");
  EXPECT_EQ(next_line(process), "hello");
  EXPECT_EQ(next_line(process), "");
  std::string line;
  EXPECT_EQ(process.next(line, kPatience), Event::Ended);
  EXPECT_EQ(process.output(), "out\nerr\n");
  EXPECT_EQ(process.stop().describe(), "exited with status 7");
  process.send("too late");
  EXPECT_EQ(process.next(line, kPatience), Event::Ended);
}

TEST(Process, AddedVariablesReplaceInheritedOnes) {
  Process process({"env"}, {"HOME=/elsewhere"});
  ASSERT_TRUE(process.wait(kPatience));
  const std::string listing = '\n' + process.output();
  EXPECT_THAT(listing, AllOf(HasSubstr("\nHOME=/elsewhere\n"), HasSubstr("\nPATH=")));
  EXPECT_EQ(listing.find("\nHOME="), listing.rfind("\nHOME="));
}

TEST(Process, ALongLineReachesAChildThatFirstPrintsALot) {
  Process process(shell("head -c 1000000 /dev/zero; head -n 1 <&3 | wc -c >&3"));
  process.send(std::string(2000000, 'x'));
  EXPECT_EQ(next_line(process), "2000001");
}

TEST(Process, AChildThatNeverReadsTimesOut) {
  Process process({"sleep", "600"});
  process.send(std::string(2000000, 'x'));
  std::string line;
  EXPECT_EQ(process.next(line, kMoment), Event::TimedOut);
  EXPECT_EQ(process.stop().signal, SIGTERM);
}

TEST(Process, OneThatIgnoresTheRequestToEndIsKilled) {
  Process process(shell("trap '' TERM; echo ready >&3; sleep 600"));
  ASSERT_EQ(next_line(process), "ready");
  EXPECT_EQ(process.stop().signal, SIGKILL);
}

TEST(Process, GrandchildrenNeitherHideItsEndNorOutliveIt) {
  // The pipe hangs up when its last writer has gone, whether or not anything reaps orphans here.
  const TemporaryFolder folder;
  const fs::path pipe = folder.path() / "pipe";
  ASSERT_EQ(mkfifo(pipe.c_str(), 0600), 0);
  pollfd reader{open(pipe.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC), POLLIN, 0};
  ASSERT_GE(reader.fd, 0);
  {
    Process process(shell(R"(exec 4>"$PIPE"; trap '' TERM; sleep 600 &)"), {"PIPE=" + pipe.string()});
    EXPECT_TRUE(process.wait(kPatience));
    EXPECT_EQ(poll(&reader, 1, 0), 0);
  }
  EXPECT_EQ(poll(&reader, 1, 60000), 1);
  EXPECT_EQ(reader.revents, POLLHUP);
  close(reader.fd);
}

TEST(Process, SaysWhyItCannotStart) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "program";
  const auto start = [&] { const Process process({file}); };
  EXPECT_THAT(refusal_of(start), AllOf(HasSubstr(file.string()), HasSubstr("No such file")));
  write_file(file, "");
  EXPECT_THAT(refusal_of(start), HasSubstr("Permission denied"));
}

TEST(Command, TellsASignalFromATimeOut) {
  const CommandResult killed = run_command(shell("kill -KILL $$"), kPatience);
  EXPECT_FALSE(killed.ok());
  EXPECT_FALSE(killed.timed_out);
  EXPECT_THAT(killed.exit.describe(), StartsWith("was killed by signal 9"));

  const CommandResult endless = run_command(shell("trap 'exit 0' TERM; while :; do echo >&3; done"), kMoment);
  EXPECT_FALSE(endless.ok());
  EXPECT_TRUE(endless.timed_out);
}

TEST(Command, IsNotCutShortByWritingToTheChannel) {
  const CommandResult result = run_command(shell("echo stray >&3; sleep 0.1; echo done"), kPatience);
  EXPECT_TRUE(result.ok());
  EXPECT_EQ(result.output, "done\n");
}

TEST(Command, KeepsBothEndsOfALongOutput) {
  const CommandResult result =
      run_command(shell("echo first; head -c 999999 /dev/zero; echo last"), kPatience);
  EXPECT_LT(result.output.size(), 100000U);
  EXPECT_THAT(result.output, AllOf(StartsWith("first\n"), EndsWith("last\n")));
}

}  // namespace
}  // namespace lockstep
