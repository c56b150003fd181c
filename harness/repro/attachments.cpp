#include "harness/repro/attachments.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_source.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "images/picture_file.hpp"
#include "reports/terminal.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kLongestComment = 400;

// A race may need more than one.
constexpr int kTries = 3;

std::string word_for(const fs::path& path) { return shell_word(path.string()); }

bool is_on_host(const Finding& finding) {
  return !finding.plan.adapter && finding.plan.facts.backend == "host";
}

std::vector<std::string> build_words(const Finding& finding, const std::string& source,
                                     const std::string& output) {
  if (is_on_host(finding)) return {"c++", "-std=c++17", "-x", "c++", source, "-o", output, "-ldl"};
  return {"nvcc", "-std=c++17", source, "-o", output, "-ldl"};
}

// In quotes, with escapes, so that nothing in it can end the comment, continue it or hide what follows.
std::string as_text(const std::string& text) { return fmt::format("{:?}", shortened(text, kLongestComment)); }

// Nothing of the user's is in the first two lines, where Python looks for an encoding.
std::string header_for(const Finding& finding, const ReproRequest& subject, const std::string& file) {
  const std::string command = command_for(finding, file, "");
  std::vector<std::string> lines{
      command.empty() ? file : command,
      "It exits with 1 while the fault is there, with 0 once it is gone, and with 2 if it cannot tell.", "",
      "Report:   " + as_text(subject.title)};
  if (!subject.source.empty()) lines.push_back("Source:   " + as_text(subject.source));
  lines.push_back((finding.fails() ? "Seen on:  " : "Not run:  ") +
                  as_text(first_line(heading(finding.report))));
  lines.push_back("Versions: " + as_text(versions_text(finding)));
  lines.push_back("Case:     " + as_text(finding.files.example));
  if (!finding.result.errors.empty()) lines.push_back("Error:    " + as_text(finding.result.errors[0].name));
  if (!finding.plan.adapter) {
    lines.insert(
        lines.end(),
        {"", "It compiles the kernel below when it runs. REPRO_COMPILER can name another compiler."});
    if (!is_on_host(finding))
      lines.emplace_back("It uses the driver's API. REPRO_DRIVER can name another libcuda.");
  }
  std::string text;
  for (const std::string& line : lines)
    text += finding.files.program.comment + (line.empty() ? "" : " " + line) + '\n';
  return text + '\n';
}

std::string outcome_text(const CommandResult& result) {
  return fmt::format("{}: {}", result.timed_out ? "did not finish" : result.exit.describe(),
                     first_line(last_lines(result.output, 1)));
}

// Gives the command that runs it. Throws an Error that says why there is none.
std::vector<std::string> build(const Finding& finding, const fs::path& file, const Options& options,
                               Seconds limit) {
  if (file.extension() == ".py") return {options.python.empty() ? "python3" : options.python, file};
  if (finding.plan.adapter) throw Error("only its adapter knows how to run it");
  const fs::path program = file.parent_path() / file.stem();
  std::vector<std::string> words = build_words(finding, file, program);
  const std::vector<std::string> compiler = is_on_host(finding)
                                                ? split(finding.plan.built_in.host.command, ' ')
                                                : std::vector{cuda::find_nvcc(options.toolkit)[0].path};
  words.insert(words.erase(words.begin()), compiler.begin(), compiler.end());
  if (const CommandResult built = run_command(words, limit); !built.ok())
    throw Error("its compiler {}", outcome_text(built));
  return {program};
}

// What became of it; nothing, if it passed where the backend fails.
std::string try_out(const Finding& finding, const fs::path& file, const Options& options) {
  const Seconds limit = (3 * options.timeout) + kDefaultTimeout;
  try {
    std::vector<std::string> command = build(finding, file, options, limit);
    if (!finding.fails()) return "It builds, and was not run: take it to a machine with a card.";
    command.insert(command.begin(), {"env", "CUDA_VISIBLE_DEVICES=" + finding.plan.facts.card});
    for (int tries = 0; tries < kTries; ++tries) {
      const CommandResult ran = run_command(command, limit);
      if (ran.ok()) continue;
      const bool dies_too = finding.result.status == Status::Crash && ran.exit.signal != 0;
      if (!ran.timed_out && (ran.exit.code == 1 || dies_too)) return "It was run, and shows the fault.";
      return fmt::format("It was run, and could not tell: it {}", outcome_text(ran));
    }
    return "";
  } catch (const Error& error) {
    return fmt::format("It was not run: {}", first_line(error.what()));
  }
}

void attach_pictures(const fs::path& folder, const Finding& finding) {
  for (const std::string& picture : finding.result.pictures) {
    write_file(
        folder / fmt::format("{}-{}", finding.plan.facts.backend, fs::path(picture).filename().string()),
        read_file(finding.folder / picture));
  }
}

}  // namespace

fs::path claim_folder(const fs::path& out, bool is_chosen, const std::string& name) {
  std::error_code error;
  fs::create_directories(out, error);
  if (!error && access(out.c_str(), W_OK) != 0) error.assign(errno, std::generic_category());
  if (!error && is_chosen && fs::is_empty(out, error)) return fs::absolute(out);
  for (unsigned n = 1; !error || error == std::errc::file_exists; ++n) {
    const fs::path folder = out / (n == 1 ? "repro-" + name : fmt::format("repro-{}-{}", name, n));
    if (fs::create_directory(folder, error)) return fs::absolute(folder);
  }
  throw Error("cannot write in {}: {}", out.string(), error.message());
}

std::string attach_report(const fs::path& folder, const ReproRequest& subject) {
  const auto attach = [&](const fs::path& picture) {
    const fs::path copy = folder / "given" / picture.filename();
    write_file(copy, read_file(picture, kMostPictureFileBytes));
    return word_for(copy);
  };
  if (subject.is_a_picture)
    return attach(subject.pictures[0]) + (subject.wrong_file.empty() ? "" : ' ' + attach(subject.wrong_file));
  if (!subject.files.empty()) {
    return word_for(write_case_file(folder / "given" / (subject.name + ".toml"), subject.files[0])[0]);
  }
  std::string words = shell_word(subject.ids[0]);
  for (const std::string& picture : subject.pictures) words += " --picture " + attach(picture);
  return words;
}

void attach_case_files(const fs::path& folder, const ReproRequest& subject, std::vector<Finding>& findings) {
  std::map<std::string, std::string> names;  // by contents
  std::set<std::string> illustrated;
  for (Finding& finding : findings) {
    if (!finding.fails()) continue;
    if (illustrated.insert(finding.plan.facts.backend).second) attach_pictures(folder, finding);
    if (!finding.files.file) continue;
    CaseFile file = *finding.files.file;
    const bool is_another =
        subject.has_observed() && !finding.is_as_reported && !subject.has_rounded_inputs();
    file.title = is_another ? "Other wrong values than those of: " + subject.title : subject.title;
    file.source = is_another ? "" : subject.source;
    const CaseFiles files = case_files(file, "case");
    const std::string name =
        names.empty() ? subject.name : fmt::format("{}-{}", subject.name, names.size() + 1);
    const auto [entry, is_new] =
        names.emplace(files.arrays.empty() ? files.text : finding.plan.facts.name, name + ".toml");
    finding.case_file = entry->second;
    if (is_new) write_case_file(folder / entry->second, file);
  }
  if (names.empty() && !subject.files.empty())
    write_case_file(folder / (subject.name + ".toml"), subject.files.back());
}

void attach_programs(const fs::path& folder, const ReproRequest& subject, std::vector<Finding>& findings,
                     const Options& options, const fs::path& scratch) {
  std::set<std::string> served;
  for (const bool failing : {true, false}) {
    for (Finding& finding : findings) {
      ReproFiles& files = finding.files;
      const std::string& backend = finding.plan.facts.backend;
      if ((failing ? !finding.fails() : finding.result.status != Status::Compiled) ||
          files.program.text.empty() || served.contains(backend))
        continue;
      // Python would take a file named after the library for the library.
      const std::string file = "repro_" + replace_all(backend, "-", "_") + files.program.suffix;
      const std::string text = header_for(finding, subject, file) + files.program.text;
      write_file(scratch / "programs" / file, text);
      finding.program_trial = try_out(finding, scratch / "programs" / file, options);
      if (finding.program_trial.empty()) {
        files.why_no_program = "one was written, but did not show the fault when it ran alone";
        continue;
      }
      write_file(folder / file, text);
      finding.program_file = file;
      served.insert(backend);
    }
  }
}

std::string command_for(const Finding& finding, const fs::path& file, const std::string& python) {
  if (file.extension() == ".py") {
    const bool is_path = python.find('/') != std::string::npos;
    const std::string program = is_path ? fs::absolute(python).string() : python;
    return shell_word(program.empty() ? "python3" : program) + ' ' + word_for(file);
  }
  if (finding.plan.adapter) return "";
  const std::string program = word_for(file.parent_path() / file.stem());
  return fmt::format("{} && {}{}", join(build_words(finding, word_for(file), program), " "),
                     file.is_absolute() ? "" : "./", program);
}

std::string versions_text(const Finding& finding) {
  std::vector<std::string> parts;
  for (const auto& [name, version] : finding.plan.versions)
    parts.push_back(fmt::format("{} {}", name, version));
  return join(parts, ", ");
}

}  // namespace lockstep
