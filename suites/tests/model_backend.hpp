#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engine/check/check.hpp"
#include "formats/dialects/dialect_file.hpp"

namespace lockstep {

// Answers with the oracle's own values, and lets a test spoil them. It tests the check loop, never the
// oracle.
class ModelBackend final : public Backend {
 public:
  // The trial as the launch gives it.
  struct Run : Trial {
    const Launch& launch;
    std::vector<Column> outputs;
  };

  std::function<void(Run&)> change_values;
  std::function<void(const Launch&, std::vector<Bytes>&)> change_memory;
  std::set<std::string> programs_run;  // by their keys

  [[nodiscard]] bool runs() const override { return true; }
  void prepare(std::span<const Program> /*programs*/, const Progress& /*progress*/) override {}
  void require(const Program& /*program*/) override {}
  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override;

  CaseResult result_of(const Case& subject, std::uint64_t seed = 0);
  CaseResult result_of(const std::string& id, std::uint64_t seed = 0);

  Dialect dialect = read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/cuda.toml");
  bool digests_work = true;
  Known* known = nullptr;
  TemporaryFolder folder;
  DiskCache verdicts{folder.path() / "cache"};
};

const std::vector<Case>& built_in_cases();

}  // namespace lockstep
