#include "oracles/vector/sleef_calls.hpp"

namespace lockstep::sleef {

void call(__m512d (*function)(__m512d), std::size_t count, double* out, const double* a) {
  for (std::size_t i = 0; i < count; i += 8) _mm512_store_pd(out + i, function(_mm512_load_pd(a + i)));
}

void call(__m512d (*function)(__m512d, __m512d), std::size_t count, double* out, const double* a,
          const double* b) {
  for (std::size_t i = 0; i < count; i += 8)
    _mm512_store_pd(out + i, function(_mm512_load_pd(a + i), _mm512_load_pd(b + i)));
}

}  // namespace lockstep::sleef
