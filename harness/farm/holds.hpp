#pragma once

#include <cstdint>
#include <optional>
#include <string>

// What Slurm's reasons for not starting a job mean to the farm.
namespace lockstep::farm {

enum class Hold : std::uint8_t {
  None,           // the job waits for its turn or its node, or the reason is not known
  TooLong,        // it asks for more time than some limit allows
  TooLarge,       // it breaks another limit on a single job
  Closed,         // its partition is not for this user, account or QOS
  PartitionDown,  // until someone opens it
  Held,           // until someone releases it, or mends something
  // A limit that it shares with other jobs. If there are no such jobs, this one exceeds the limit by itself.
  UsersLimit,
  AccountsLimit,
  QosLimit,
  TooManySubmitted,
};

// From a pending job's reason, or from sbatch's refusal.
Hold hold_in(const std::string& words);

// The next of the limits that sites commonly set, below that many minutes.
std::optional<std::uint64_t> shorter_than(std::uint64_t minutes);

}  // namespace lockstep::farm
