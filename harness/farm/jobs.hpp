#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <vector>

#include "harness/farm/farm_file.hpp"
#include "harness/farm/slurm.hpp"

// One job for each node of each group.
namespace lockstep::farm {

// One night's folder and settings.
struct Night {
  fs::path out;      // absolute
  std::string name;  // of all its jobs in Slurm, and of no others
  std::uint64_t seed = 0;

  [[nodiscard]] fs::path runs() const { return out / "runs"; }
  [[nodiscard]] fs::path jobs() const { return out / "jobs"; }
};

// One `lockstep run`. Each backend has its own, so that one that cannot start does not stop the others.
struct Run {
  std::string name;  // of its folder, in the job's
  std::vector<std::string> arguments;
  std::uint64_t cards = 0;  // that must report
};

struct Job {
  std::string name;  // GROUP.NODE
  const Group* group = nullptr;
  slurm::Node node;
  std::vector<Run> runs;
  std::string obstacle;                // why there is nothing to submit
  std::vector<slurm::Node> elsewhere;  // the node in its other partitions, if the group names none
};

// With no `nodes`, each group has one job, on a node of which nothing is known. Throws an Error.
std::vector<Job> plan_jobs(const Farm& farm, const Night& night, const std::vector<slurm::Node>* nodes);

// What the farm asks for. Nothing, if the file says how long a job may take.
std::optional<std::uint64_t> minutes_for(const Job& job, const Farm& farm, std::time_t now);

std::vector<std::string> sbatch_command(const Job& job, const Farm& farm, const Night& night,
                                        std::time_t now);

// The job's file of that kind: "sh", "log" or "ended".
fs::path file_of(const Job& job, const Night& night, const std::string& kind);

}  // namespace lockstep::farm
