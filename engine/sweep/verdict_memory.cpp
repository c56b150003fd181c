#include "engine/sweep/verdict_memory.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "base/system/build_id.hpp"

namespace lockstep {
namespace {

// Targets share a memory, and may give a block different bytes.
constexpr std::size_t kDigestsOfABlock = 6;

// The program holds the oracles, and these libraries do their arithmetic. Empty if one cannot be told from
// another build.
const std::string& oracle_build() {
  static const std::string ids = build_ids({"libmpfr", "libgmp", "libsleef"});
  return ids;
}

}  // namespace

VerdictMemory::VerdictMemory(const DiskCache* cache, const std::string& question, std::uint64_t blocks)
    : cache_(oracle_build().empty() ? nullptr : cache),
      key_("verdicts\n" + oracle_build() + '\n' + question),
      records_(blocks) {
  static_assert(std::is_trivially_copyable_v<Record>, "only this very build reads them back");
  const std::string stored = cache_ == nullptr ? "" : cache_->find(key_).value_or("");
  for (std::size_t at = 0; at + sizeof(Record) <= stored.size(); at += sizeof(Record)) {
    Record record{};
    std::memcpy(&record, &stored[at], sizeof record);
    if (record.block < blocks) records_[record.block].push_back(record);
  }
}

bool VerdictMemory::knows_any_of(std::uint64_t first_block, std::uint64_t count) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(std::span(records_).subspan(first_block, count),
                             [](const auto& known) { return !known.empty(); });
}

std::optional<BlockVerdict> VerdictMemory::recall(std::uint64_t block, const BlockDigest& digest) const {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(records_[block], digest, &Record::digest);
  return found == records_[block].end() ? std::nullopt : std::optional(found->verdict);
}

void VerdictMemory::keep(std::uint64_t block, const BlockDigest& digest, const BlockVerdict& verdict) {
  const std::scoped_lock lock(mutex_);
  std::vector<Record>& known = records_[block];
  std::erase_if(known, [&](const Record& record) { return record.digest == digest; });
  if (known.size() == kDigestsOfABlock) known.erase(known.begin());
  known.push_back({block, digest, verdict});
  changed_ = true;
}

void VerdictMemory::save() const {
  const std::scoped_lock lock(mutex_);
  if (cache_ == nullptr || !changed_) return;
  std::string stored;
  for (const std::vector<Record>& known : records_)
    stored.append(reinterpret_cast<const char*>(known.data()), known.size() * sizeof(Record));
  cache_->store(key_, stored);
}

}  // namespace lockstep
