#pragma once

#include <optional>
#include <vector>

#include "reports/merge/find.hpp"
#include "reports/merge/merge.hpp"

// Which night tonight is compared with, and what has been accepted.
namespace lockstep::merge {

struct Baseline {
  std::optional<Night> night;
  bool is_replaced = false;  // it is from the site in --out, which must keep it for a second try
  std::vector<Acceptance> accepted;

  [[nodiscard]] std::uint64_t mark() const;
};

// `tonight` has its runs, which are not yet merged. Throws an Error.
Baseline read_baseline(const Request& request, const Night& tonight, Names& names);

}  // namespace lockstep::merge
