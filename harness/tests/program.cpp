#include "harness/tests/program.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/system/process.hpp"
#include "base/text.hpp"
#include "reports/json.hpp"

namespace lockstep {

int ProgramTest::shell(const std::string& command) {
  const std::string script = fmt::format("cd {} && export PATH={}:$PATH XDG_CACHE_HOME=$PWD/cache && {}",
                                         shell_word(folder.path().string()),
                                         shell_word((installation_root() / "bin").string()), command);
  const CommandResult result = run_command({"bash", "-c", script}, Seconds(600));
  output = result.output;
  return result.exit.signal != 0 ? 128 + result.exit.signal : result.exit.code;
}

int ProgramTest::with_mock(const std::string& arguments, const std::string& command) {
  fs::copy(LOCKSTEP_SOURCE_DIR "/harness/tests/mock_adapter.py", folder.path(),
           fs::copy_options::skip_existing);
  return shell(fmt::format("lockstep {} --device cpu --backend 'mock_adapter.py {}'", command, arguments));
}

std::vector<CaseResult> ProgramTest::results(const std::string& out) const {
  for (const fs::directory_entry& target : fs::directory_iterator(folder.path() / out)) {
    if (!fs::exists(target.path() / "report.json")) continue;
    const auto report = nlohmann::json::parse(read_file(target.path() / "report.json"));
    std::vector<CaseResult> cases;
    for (const auto& one : report.at("cases")) cases.push_back(parse_case_result(one.dump()));
    return cases;
  }
  throw Error("there is no report; the output was:\n{}", output);
}

std::map<std::string, std::string> ProgramTest::statuses(const std::string& out) const {
  std::map<std::string, std::string> by_id;
  for (const CaseResult& result : results(out)) by_id[result.id] = name_of(result.status);
  return by_id;
}

}  // namespace lockstep
