#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::abi {

struct Remark {
  enum class Weight : std::uint8_t { Complaint, Note, Unchecked, Change };

  Weight weight = Weight::Complaint;
  std::string kind;  // docs/abi.md lists them
  std::string subject;
  std::string text;
  std::string place;
  std::string header_place;
  std::vector<std::string> targets;
};

// Of an audit, or of a comparison of toolkits.
class Findings {
 public:
  // One that another target gave already only gains this target.
  void add(Remark remark, std::string_view target);
  // `sort` is "functions", "structs", "types" or "constants".
  void count(const std::string& sort, const std::string& name) { checked_[sort].insert(name); }

  [[nodiscard]] std::vector<Remark> of(Remark::Weight weight) const;
  [[nodiscard]] const std::map<std::string, std::set<std::string>>& checked() const { return checked_; }

 private:
  std::vector<Remark> remarks_;
  std::map<std::string, std::size_t> numbers_;
  std::map<std::string, std::set<std::string>> checked_;
};

struct Toolkit {
  std::string release;
  std::string headers;
  std::vector<std::string> apis;
};

// All that the command prints.
struct AuditReport {
  Toolkit toolkit;
  Toolkit older;  // if toolkits were compared
  std::vector<std::string> targets;
  std::vector<std::string> features;
  Findings findings;
};

// For people. Long lists are cut unless it is to be `whole`.
std::string to_text(const AuditReport& account, bool whole);

}  // namespace lockstep::abi
