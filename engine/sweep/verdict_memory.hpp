#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/system/disk_cache.hpp"
#include "oracles/judge/block_judge.hpp"
#include "program/launch.hpp"

namespace lockstep {

// The verdicts on one sweep's blocks, by the digest of the bytes that were judged. Any thread may use it.
class VerdictMemory {
 public:
  // `question` must hold all that decides a verdict but those bytes and the oracle's build, which is added
  // here. With no cache, it lasts only as long as this object.
  VerdictMemory(const DiskCache* cache, const std::string& question, std::uint64_t blocks);

  [[nodiscard]] bool is_lasting() const { return cache_ != nullptr; }
  [[nodiscard]] bool knows_any_of(std::uint64_t first_block, std::uint64_t count) const;
  [[nodiscard]] std::optional<BlockVerdict> recall(std::uint64_t block, const BlockDigest& digest) const;
  void keep(std::uint64_t block, const BlockDigest& digest, const BlockVerdict& verdict);

  // Of two runs that save at once, one loses what it learnt, and nothing else.
  void save() const;

 private:
  struct Record {
    std::uint64_t block;
    BlockDigest digest;
    BlockVerdict verdict;
  };

  const DiskCache* cache_;
  std::string key_;
  mutable std::mutex mutex_;
  std::vector<std::vector<Record>> records_;  // for each block, oldest first
  bool changed_ = false;
};

}  // namespace lockstep
