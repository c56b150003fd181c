#include "harness/run/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <condition_variable>
#include <cstdlib>
#include <fstream>
#include <mutex>
#include <system_error>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/run/report_folder.hpp"
#include "reports/json.hpp"

// A line is a checksum and its fields, with tabs between them. The first has the version, the start, and the
// identity and the cards as NAME=VALUE. Each other has a phase; the seconds so far, the number of earlier
// dependencies and the new ones, with blanks between them; and a result as in a report.
namespace lockstep {
namespace {

constexpr auto kPhases = std::to_array<std::string_view>({"waiting", "seen", "first", "final"});
constexpr std::string_view kHead = "journal 1";
constexpr std::uint64_t kLargestJournal = std::uint64_t{1} << 30U;

std::string line_of(const std::vector<std::string>& fields) {
  const std::string text = join(fields, "\t");
  return fmt::format("{:016x}\t{}\n", hash64(text), text);
}

// None if the line is damaged.
std::vector<std::string> fields_of(const std::string& line) {
  std::vector<std::string> fields = split(line, '\t');
  fields.erase(fields.begin());
  return fields.size() >= 3 && line_of(fields) == line + '\n' ? fields : std::vector<std::string>();
}

std::string as_field(const std::string& text) {
  std::string field;
  for (const char c : text) {
    if (c == '%' || c < ' ' || c > '~') {
      field += fmt::format("%{:02x}", static_cast<unsigned char>(c));
    } else {
      field += c;
    }
  }
  return field;
}

std::string from_field(const std::string& field) {
  std::string text;
  for (std::size_t at = 0; at < field.size(); at += field[at] == '%' ? 3 : 1)
    text += field[at] == '%' ? static_cast<char>(std::strtol(field.substr(at + 1, 2).c_str(), nullptr, 16))
                             : field[at];
  return text;
}

std::string line_of(const JournalHead& head) {
  RunIdentity named = head.identity;
  named.insert({{"host", head.inventory.host},
                {"seen", join(head.inventory.seen, " ")},
                {"used", join(head.inventory.used, " ")}});
  std::vector<std::string> fields{std::string(kHead), head.started};
  for (const auto& [name, value] : named) fields.push_back(name + '=' + as_field(value));
  return line_of(fields);
}

JournalHead head_of(const std::vector<std::string>& fields) {
  JournalHead head{.started = fields[1]};
  for (std::size_t n = 2; n < fields.size(); ++n) {
    const std::size_t sign = fields[n].find('=');
    head.identity[fields[n].substr(0, sign)] = from_field(fields[n].substr(sign + 1));
  }
  const auto take = [&](const std::string& name) {
    std::vector<std::string> words = split(head.identity[name], ' ');
    head.identity.erase(name);
    std::erase(words, "");
    return words;
  };
  head.inventory = {join(take("host"), " "), take("seen"), take("used")};
  return head;
}

void add_entry(JournalContents& contents, Phase phase, const std::vector<std::string>& fields) {
  char* rest = nullptr;
  contents.entries.push_back({phase, std::strtod(fields[1].c_str(), &rest), parse_case_result(fields[2])});
  if (std::strtoull(rest, &rest, 10) != contents.dependencies.size())
    contents.dependencies.push_back({Dependency::Kind::Unknown});
  if (*rest == ' ')
    std::ranges::move(decode_dependencies(from_field(rest + 1)), std::back_inserter(contents.dependencies));
}

[[noreturn]] void cannot_write(const fs::path& file, int cause) {
  throw Error("cannot write {}: {}", file.string(), std::generic_category().message(cause));
}

}  // namespace

std::optional<JournalContents> read_journal(const fs::path& file) {
  if (std::error_code error; !fs::exists(file, error) && !error) return std::nullopt;
  const std::vector<std::string> lines = split(read_file(file, kLargestJournal), '\n');
  const std::vector<std::string> head = fields_of(lines[0]);
  if (head.empty()) return std::nullopt;
  if (head[0] != kHead) {
    throw Error(
        "{} is of another version of Lockstep. Leave out --resume to replace it, or give another --out",
        file.string());
  }
  JournalContents contents{head_of(head)};
  for (std::size_t n = 1; n < lines.size(); ++n) {
    const std::vector<std::string> fields = fields_of(lines[n]);
    const auto* phase = fields.empty() ? kPhases.end() : std::ranges::find(kPhases, fields[0]);
    if (phase != kPhases.end()) {
      add_entry(contents, static_cast<Phase>(phase - kPhases.begin()), fields);
    } else if (n + 1 < lines.size() && !lines[n].empty() && !lines[n + 1].empty()) {
      ++contents.damaged;
    }
  }
  return contents;
}

std::optional<CardInventory> read_inventory(const fs::path& file) {
  std::string line;
  if (std::error_code ignored; fs::is_regular_file(file, ignored)) std::getline(std::ifstream(file), line);
  const std::vector<std::string> fields = fields_of(line);
  return fields.empty() ? std::nullopt : std::optional(head_of(fields).inventory);
}

Journal::Journal(fs::path file, const JournalHead& head, std::optional<std::size_t> dependencies)
    : file_(std::move(file)),
      descriptor_(open(file_.c_str(),
                       O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | (dependencies ? 0 : O_TRUNC), 0666)),
      dependencies_(dependencies.value_or(0)) {
  if (descriptor_ < 0) cannot_write(file_, errno);
  try {
    // This ends a line that was cut short, and marks it as such by the empty one after it.
    append(dependencies ? "\n\n" : line_of(head));
  } catch (const Error&) {
    close(descriptor_);
    throw;
  }
  flusher_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    while (!timer.wait_for(lock, stop, std::chrono::seconds(1), [&] { return stop.stop_requested(); }))
      flush();
  });
}

Journal::~Journal() {
  flusher_.request_stop();
  flusher_.join();
  flush();
  close(descriptor_);
}

void Journal::add(const JournalEntry& entry, const Dependencies& fresh) {
  // A network file system may say only then that it is full.
  if (flush_error_ != 0) cannot_write(file_, flush_error_);
  append(line_of({std::string(kPhases.at(static_cast<std::size_t>(entry.phase))),
                  fmt::format("{:.3f} {} {}", entry.elapsed, dependencies_, as_field(encode(fresh))),
                  to_json(entry.result)}));
  dependencies_ += fresh.size();
}

void Journal::append(std::string_view bytes) {
  if (const int cause = write_all(descriptor_, bytes); cause != 0) cannot_write(file_, cause);
  is_dirty_ = true;
}

void Journal::flush() {
  if (is_dirty_.exchange(false) && fdatasync(descriptor_) != 0 && errno != EINVAL) flush_error_ = errno;
}

}  // namespace lockstep
