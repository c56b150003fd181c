#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "abi/declarations.hpp"

// Where one side's declaration, "ours", parts from the other's.
namespace lockstep::abi {

struct Difference {
  std::string kind;  // docs/abi.md lists them
  std::string what;
  std::string ours;
  std::string theirs;
};

// Two structs that stand in the same place, and so must have one layout.
struct Pairing {
  const Record* ours;
  const Record* theirs;
  std::string path;  // names ours, if it has no name of its own
};

struct Uncompared {
  std::string what;
  std::string why;  // it could not be compared
};

struct Comparison {
  std::vector<Difference> differences;
  std::vector<Uncompared> uncompared;
  std::vector<Pairing> pairs;  // still to be compared
};

Comparison compare(const Signature& ours, const Signature& theirs);
Comparison compare(const Type& ours, const Type& theirs);
Comparison compare(const Record& ours, const Record& theirs);

// Reserved space and padding, which each release may put to use.
bool is_filler(const Field& field);

// Gives each pair of structs once.
class Pairs {
 public:
  // `owner` is the name of what was compared.
  void add(const std::vector<Pairing>& pairs, const std::string& owner);
  std::optional<Pairing> next();
  [[nodiscard]] bool has(const Record* ours) const;

 private:
  std::deque<Pairing> waiting_;
  std::set<std::pair<const Record*, const Record*>> seen_;
};

}  // namespace lockstep::abi
