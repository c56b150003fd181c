#pragma once

#include <string>
#include <vector>

#include "oracles/dialect.hpp"
#include "suites/case.hpp"

namespace lockstep {

// Every case, with the fixtures and pictures that they are made from.
class Catalogue {
 public:
  // Throws an Error that names a file that cannot be used.
  explicit Catalogue(const std::vector<std::string>& pictures);
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  ~Catalogue() = default;

  [[nodiscard]] const std::vector<Case>& cases() const { return cases_; }

 private:
  Materials materials_;
  std::vector<Case> cases_;
};

// That of CUDA C++ if `file` is empty.
Dialect load_dialect(const std::string& file);

}  // namespace lockstep
