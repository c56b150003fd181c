#pragma once

#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/causes/explain.hpp"

namespace lockstep {

inline const Dialect& cuda() {
  static const Dialect dialect = read_dialect(LOCKSTEP_SOURCE_DIR "/fixtures/dialects/cuda.toml");
  return dialect;
}

// The expression, the inputs and what was observed, with "; " between them.
inline CaseFile typed(std::string_view text) {
  const std::vector<std::string> parts = split(replace_all(std::string(text), "; ", ";"), ';');
  return parse_case_words(
      {parts[0], split(parts[1], ' '), parts.size() > 2 ? parts[2] : "", parts.size() > 3 ? parts[3] : ""});
}

// The causes, and then the guesses.
inline std::vector<std::string> ids_of(const Diagnosis& diagnosis) {
  std::vector<std::string> ids;
  for (const Cause& cause : diagnosis.causes) ids.push_back(cause.id);
  for (const Cause& guess : diagnosis.guesses) ids.push_back(guess.id);
  return ids;
}

inline Diagnosis diagnosis_of(std::string_view text) { return explain(typed(text), cuda()).diagnosis; }

}  // namespace lockstep
