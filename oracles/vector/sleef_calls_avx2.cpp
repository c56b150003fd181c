#include "oracles/vector/sleef_calls.hpp"

namespace lockstep::sleef {

void call(__m256d (*function)(__m256d), std::size_t count, double* out, const double* a) {
  for (std::size_t i = 0; i < count; i += 4) _mm256_store_pd(out + i, function(_mm256_load_pd(a + i)));
}

void call(__m256d (*function)(__m256d, __m256d), std::size_t count, double* out, const double* a,
          const double* b) {
  for (std::size_t i = 0; i < count; i += 4)
    _mm256_store_pd(out + i, function(_mm256_load_pd(a + i), _mm256_load_pd(b + i)));
}

}  // namespace lockstep::sleef
