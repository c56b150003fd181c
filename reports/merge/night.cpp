#include "reports/merge/night.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep::merge {

static_assert(sizeof(Entry) == 24, "a farm has millions");

Names::Names() {
  number(Reason{});
  coverages_.emplace_back();
  coverage_numbers_[{}] = 0;
}

std::uint32_t Names::number(const std::string& id) {
  // Most reports list the same ids in the same order.
  if (next_id_ < ids_.size() && ids_[next_id_] == id) return next_id_++;
  const auto [known, is_new] = id_numbers_.try_emplace(id, ids_.size());
  if (is_new) ids_.push_back(id);
  next_id_ = known->second + 1;
  return known->second;
}

std::uint32_t Names::number(const Reason& reason) {
  std::string key = reason.text;
  for (const Cause& cause : reason.causes) key += (cause.tied ? "\n=" : "\n<") + cause.id + '\n' + cause.fix;
  const auto [known, is_new] = reason_numbers_.try_emplace(key, reasons_.size());
  if (is_new) reasons_.push_back(reason);
  return known->second;
}

std::uint32_t Names::number(const Failure& failure) {
  std::string key = fmt::format("{} {} {}", name_of(failure.status), failure.reason, failure.seed);
  if (const auto& one = failure.symptoms) {
    key += fmt::format("\n{} {} {} {} {}", one->seeded, one->strayed, one->mismatched, one->on_fixed_inputs,
                       one->wrong);
    for (const FailureCount& error : one->errors)
      key += fmt::format("\n{} {} {}", error.count, error.on_fixed_inputs, error.name);
  }
  const auto [known, is_new] = failure_numbers_.try_emplace(std::move(key), failures_.size());
  if (is_new) failures_.push_back(failure);
  return known->second;
}

std::uint32_t Names::number(const Coverage& coverage, std::uint32_t id) {
  if (id >= last_coverages_.size()) last_coverages_.resize(id + 1);
  // Most targets cover a case alike.
  std::uint32_t& last = last_coverages_[id];
  if (coverages_[last] == coverage) return last;
  const auto [known, is_new] = coverage_numbers_.try_emplace(coverage, coverages_.size());
  if (is_new) coverages_.push_back(coverage);
  return last = known->second;
}

std::size_t state_of(const Entry& entry) {
  return entry.is_missing() ? kMissing : static_cast<std::size_t>(entry.status);
}

std::string state_name(std::size_t state) {
  return state == kMissing ? "missing" : name_of(static_cast<Status>(state));
}

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t state = 0; state < cases.size(); ++state) cases.at(state) += other.cases.at(state);
  judged += other.judged;
  allowed += other.allowed;
  unjudged += other.unjudged;
  return *this;
}

std::string Target::setting(const std::string& name) const {
  const auto found = settings.find(name);
  return found == settings.end() ? "" : found->second;
}

Entry* Target::find(std::uint32_t id) {
  const auto found = std::ranges::lower_bound(entries, id, {}, &Entry::id);
  return found == entries.end() || found->id != id ? nullptr : &*found;
}

const std::string& Gap::name() const {
  if (!target.empty()) return target;
  return node.empty() ? what : node;
}

bool is_machine(const std::string& host, const std::string& name) {
  return host == name || host.starts_with(name + '.');
}

std::string kind_of(const TargetFacts& facts) {
  return join({facts.backend, facts.binding, facts.arch, facts.code, facts.math}, "\n");
}

std::string operation_of(const std::string& id) { return id.substr(0, id.find('/', id.find('/') + 1)); }

}  // namespace lockstep::merge
