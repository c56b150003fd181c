#pragma once

#include <memory>
#include <string>
#include <vector>

#include "abi/libclang.hpp"
#include "abi/targets.hpp"

namespace lockstep::abi {

// Where the stand-ins for system headers seem to be. libclang gets them from memory.
inline constexpr const char* kStandInFolder = "/lockstep-stand-ins";

struct CSource {
  std::string file;  // its ending gives the language; .h is C, or else C++
  std::string text;
  std::string toolkit_headers;         // a folder, which is searched after the system's
  std::vector<std::string> arguments;  // -I and -D
};

// The compiler itself has refused to mix two calling conventions, which is a finding and no bad input.
class ConventionError : public Error {
 public:
  using Error::Error;
};

using Unit = std::unique_ptr<CXTranslationUnitImpl, void (*)(CXTranslationUnit)>;

// Throws an Error with the compiler's first, since what libclang gives after an error is only its guess. One
// thread at a time.
Unit parse_unit(const CSource& source, const Target& target);

}  // namespace lockstep::abi
