#pragma once

#include <immintrin.h>

#include <cstddef>

// Calls of SLEEF's vector functions on aligned arrays. clang passes a vector in a register, as SLEEF expects,
// only if the whole file is compiled for its instruction set; a function's `target` attribute is not enough.
// So each width has a file, which must use no inline function that other files share.
namespace lockstep::sleef {

void call(__m256d (*function)(__m256d), std::size_t count, double* out, const double* a);
void call(__m256d (*function)(__m256d, __m256d), std::size_t count, double* out, const double* a,
          const double* b);
void call(__m512d (*function)(__m512d), std::size_t count, double* out, const double* a);
void call(__m512d (*function)(__m512d, __m512d), std::size_t count, double* out, const double* a,
          const double* b);

}  // namespace lockstep::sleef
