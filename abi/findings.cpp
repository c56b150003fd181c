#include "abi/findings.hpp"

#include <algorithm>
#include <iterator>

#include <fmt/core.h>

#include "abi/targets.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

using Weight = Remark::Weight;

constexpr std::size_t kMostOfASubject = 6;
constexpr std::size_t kMostNames = 6;

std::string counted(std::size_t count, std::string_view plural) {
  return fmt::format("{} {}", count, count == 1 ? plural.substr(0, plural.size() - 1) : plural);
}

// In the order in which each key first comes.
template <class Key>
std::vector<std::vector<Remark>> grouped(const std::vector<Remark>& remarks, const Key& key_of) {
  std::vector<std::vector<Remark>> groups;
  std::map<std::string, std::size_t> numbers;
  for (const Remark& remark : remarks) {
    const auto [slot, is_new] = numbers.emplace(key_of(remark), groups.size());
    if (is_new) groups.emplace_back();
    groups[slot->second].push_back(remark);
  }
  return groups;
}

class Writer {
 public:
  Writer(const AuditReport& account, bool whole) : account_(account), whole_(whole) {}

  [[nodiscard]] std::string audit() const {
    const Findings& findings = account_.findings;
    const std::vector<Remark> complaints = findings.of(Weight::Complaint);
    const std::vector<Remark> unchecked = findings.of(Weight::Unchecked);
    std::vector<std::string> counts;
    for (const auto& [sort, names] : findings.checked()) counts.push_back(counted(names.size(), sort));
    return toolkit("headers", account_.toolkit) + scope() + section("Complaints", by_subject(complaints)) +
           section("Notes", by_text(findings.of(Weight::Note))) + section("Not checked", by_text(unchecked)) +
           fmt::format("\n{}; checked {}; {} not checked\n", counted(complaints.size(), "complaints"),
                       counts.empty() ? "nothing" : join(counts, ", "), unchecked.size());
  }

  [[nodiscard]] std::string changes() const {
    std::vector<Remark> lists;
    std::vector<Remark> others;
    for (const Remark& change : account_.findings.of(Weight::Change))
      (change.kind == "added" || change.kind == "removed" ? lists : others).push_back(change);
    const auto added = static_cast<std::size_t>(std::ranges::count(lists, "added", &Remark::kind));
    return toolkit("from", account_.older) + toolkit("to", account_.toolkit) + scope() +
           section("Changed", by_subject(others)) + section("Removed and added", by_text(lists)) +
           section("Not compared", by_text(account_.findings.of(Weight::Unchecked))) +
           fmt::format("\n{}; {} removed; {} added\n", counted(others.size(), "changes"),
                       lists.size() - added, added);
  }

 private:
  static std::string toolkit(std::string_view label, const Toolkit& one) {
    return fmt::format("{}: CUDA {} ({}) in {}\n", label, one.release, join(one.apis, ", "), one.headers);
  }

  static std::string section(std::string_view title, const std::string& body) {
    return body.empty() ? "" : fmt::format("\n{}\n{}", title, body);
  }

  [[nodiscard]] std::string scope() const {
    std::vector<std::string> others = target_names({"all"});
    std::erase_if(others,
                  [&](const std::string& name) { return std::ranges::count(account_.targets, name) != 0; });
    return fmt::format("targets: {}{}\n{}", join(account_.targets, ", "),
                       others.empty() ? "" : "; not " + join(others, ", "),
                       account_.features.empty() ? "" : "features: " + join(account_.features, ", ") + '\n');
  }

  [[nodiscard]] std::string where(const Remark& remark) const {
    return remark.targets == account_.targets ? "" : " [" + join(remark.targets, ", ") + ']';
  }

  [[nodiscard]] std::string by_subject(const std::vector<Remark>& remarks) const {
    std::string text;
    for (const auto& group :
         grouped(remarks, [](const Remark& one) { return one.place + ' ' + one.subject; })) {
      const Remark& first = group[0];
      text += fmt::format("{}{}{}\n", first.place.empty() ? "" : first.place + ": ", first.subject,
                          first.header_place.empty() ? "" : " (" + first.header_place + ')');
      const std::size_t shown = whole_ ? group.size() : std::min(group.size(), kMostOfASubject);
      for (std::size_t n = 0; n < shown; ++n) text += fmt::format("  {}{}\n", group[n].text, where(group[n]));
      if (shown < group.size())
        text += fmt::format("  and {} more, which --all shows\n", group.size() - shown);
    }
    return text;
  }

  [[nodiscard]] std::string by_text(const std::vector<Remark>& remarks) const {
    std::string text;
    for (const auto& group : grouped(remarks, [&](const Remark& one) { return one.text + where(one); })) {
      std::vector<std::string> names;
      for (const Remark& one : group) {
        if (whole_ || names.size() < kMostNames) names.push_back(one.subject);
      }
      if (names.size() < group.size())
        names.push_back(fmt::format("and {} more", group.size() - names.size()));
      text += fmt::format("  {}{}: {}\n", group[0].text, where(group[0]), join(names, ", "));
    }
    return text;
  }

  const AuditReport& account_;
  bool whole_;
};

}  // namespace

void Findings::add(Remark remark, std::string_view target) {
  const std::string key = join({remark.kind, remark.subject, remark.text, remark.place}, "\n");
  const auto [slot, is_new] = numbers_.emplace(key, remarks_.size());
  if (is_new) remarks_.push_back(std::move(remark));
  std::vector<std::string>& targets = remarks_[slot->second].targets;
  if (std::ranges::count(targets, target) == 0) targets.emplace_back(target);
}

std::vector<Remark> Findings::of(Weight weight) const {
  std::vector<Remark> some;
  std::ranges::copy_if(remarks_, std::back_inserter(some),
                       [&](const Remark& one) { return one.weight == weight; });
  return some;
}

std::string to_text(const AuditReport& account, bool whole) {
  const Writer writer(account, whole);
  return printable(account.older.headers.empty() ? writer.audit() : writer.changes());
}

}  // namespace lockstep::abi
