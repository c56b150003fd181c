#include "harness/doctor/verdict.hpp"

#include <elf.h>
#include <sys/stat.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <set>

#include <fmt/core.h>

#include "backends/bindings/survey.hpp"
#include "base/text.hpp"

namespace lockstep::doctor {
namespace {

bool has_in_process(const Evidence& evidence, std::string_view kind, const Event& other) {
  return std::ranges::any_of(evidence.all(kind), [&](const Event* one) {
    return one->pid == other.pid && one->program == other.program;
  });
}

Attempt attempt_of(const Event& event, std::vector<Finding> findings) {
  return {event.pid, event.program, event.library, event.function, event.code, std::move(findings)};
}

void add_calls(Verdict& verdict, const Evidence& evidence) {
  for (const Event* call : evidence.calls()) {
    Attempt& attempt = verdict.attempts.emplace_back(attempt_of(*call, diagnose(*call, evidence)));
    // A forked child may touch the driver only to tidy up, and not mind the error.
    for (Finding& finding : attempt.findings)
      finding.is_fatal = finding.cause != "fork" || call->function == "cuInit" || !verdict.exit.ok();
  }
}

// A process may try several names, and needs only one.
void add_missing_drivers(Verdict& verdict, const Evidence& evidence) {
  std::map<std::uint64_t, const Event*> missed;
  for (const Event* search : evidence.all("sought")) {
    if (has_in_process(evidence, "loaded", *search)) continue;
    if (!missed.contains(search->pid) || search->library == "libcuda.so.1") missed[search->pid] = search;
  }
  for (const auto& [pid, search] : missed)
    verdict.attempts.push_back(attempt_of(*search, {no_driver(search->library, evidence.kernel_module)}));
}

// From a name such as libcudart.so.13 or libcudart-9335f6a2.so.12; 0 if it does not tell.
int major_version_of(std::string_view runtime) {
  constexpr std::string_view kBefore = ".so.";
  int major = 0;
  if (const std::size_t at = runtime.rfind(kBefore); at != std::string_view::npos)
    std::from_chars(runtime.data() + at + kBefore.size(), runtime.data() + runtime.size(), major);
  return major;
}

// A runtime asks for the driver's version, and stops short of cuInit if that is of an older major version.
void add_old_drivers(Verdict& verdict, const Evidence& evidence) {
  std::set<std::uint64_t> blamed;
  for (const Event* answer : evidence.all("version")) {
    const bool has_called = has_in_process(evidence, "call", *answer);
    std::string what = "The runtime in this program";
    int version = has_called ? 0 : answer->asked;
    for (const Event* runtime : evidence.all("runtime")) {
      const int major = major_version_of(runtime->library);
      if (runtime->pid != answer->pid || major < version / 1000) continue;
      what = runtime->library;
      version = 1000 * major;
    }
    if (version / 1000 <= answer->version / 1000 || !blamed.insert(answer->pid).second) continue;
    Finding finding = old_driver(what, version, answer->version);
    finding.is_fatal = !has_called || !verdict.exit.ok();
    verdict.attempts.push_back(attempt_of(*answer, {finding}));
  }
}

// Why the dynamic linker would not load the watcher into this file's process, or empty.
std::string obstacle_in(const fs::path& program) {
  struct stat status{};
  if (stat(program.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0)
    return "is setuid or setgid";
  std::ifstream file(program, std::ios::binary);
  Elf64_Ehdr header{};
  file.read(reinterpret_cast<char*>(&header), sizeof header);
  if (!file || !std::equal(header.e_ident, header.e_ident + SELFMAG, ELFMAG)) return "";
  if (header.e_ident[EI_CLASS] != ELFCLASS64) return "is a 32-bit program";
  file.seekg(static_cast<std::streamoff>(header.e_phoff));
  for (int i = 0; i < header.e_phnum; ++i) {
    Elf64_Phdr segment{};
    if (!file.read(reinterpret_cast<char*>(&segment), sizeof segment) || segment.p_type == PT_INTERP)
      return "";
  }
  return "is linked statically";
}

std::string why_nothing_was_seen(const Verdict& verdict, const Evidence& evidence) {
  const std::string& name = verdict.command.front();
  if (evidence.processes == 0) {
    const std::string obstacle = obstacle_in(find_program(name));
    return obstacle.empty()
               ? fmt::format("{} could not be watched: the watcher was not loaded into it.", name)
               : fmt::format("{} could not be watched: it {}.", name, obstacle);
  }
  if (const std::vector<const Event*> loads = evidence.all("loaded"); !loads.empty()) {
    return fmt::format("Process {} loaded {}, but was not seen to call cuInit.", loads.front()->pid,
                       loads.front()->library);
  }
  return "No watched process loaded a CUDA driver. A child is not watched if it is static or setuid, or if "
         "its "
         "environment is cleared.";
}

}  // namespace

Verdict judge_run(const std::vector<std::string>& command, Exit exit, const Evidence& evidence) {
  Verdict verdict{.command = command, .exit = exit, .processes = evidence.processes};
  add_calls(verdict, evidence);
  add_missing_drivers(verdict, evidence);
  add_old_drivers(verdict, evidence);

  if (evidence.unreadable != 0)
    verdict.gaps.emplace_back(
        "A process could not write down what it did, as under `ulimit -f` or on a full disk.");
  if (const std::vector<const Event*> unwatched = evidence.all("unwatched"); !unwatched.empty())
    verdict.gaps.push_back(
        fmt::format("Not every call into {} could be watched.", unwatched.front()->library));
  if (verdict.attempts.empty() && verdict.gaps.empty())
    verdict.gaps.push_back(why_nothing_was_seen(verdict, evidence));

  const auto has_failed = [](const Attempt& one) {
    return std::ranges::any_of(one.findings, &Finding::is_fatal);
  };
  const auto has_started = [](const Attempt& one) { return one.code == 0; };
  if (std::ranges::any_of(verdict.attempts, has_failed)) {
    verdict.ending = Ending::Failed;
  } else if (verdict.gaps.empty() && std::ranges::any_of(verdict.attempts, has_started)) {
    verdict.ending = exit.ok() ? Ending::Started : Ending::ProgramFailed;
  }
  return verdict;
}

}  // namespace lockstep::doctor
