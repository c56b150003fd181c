// Helpers for floats of 8 and 16 bits. Their headers are slow to compile, so only modules that need them get
// this.

// @snippet LS_NARROW f16 bf16 f8e4m3 f8e5m2
#define LS_NARROW

typedef __half f16;
typedef __nv_bfloat16 bf16;
typedef __nv_fp8_e4m3 f8e4m3;
typedef __nv_fp8_e5m2 f8e5m2;

// @snippet ls_to_fp8 ls_f8e4m3 ls_f8e5m2 needs LS_NARROW f64 ls_from_bits
// The constructors of the 8-bit types saturate. These do not.
LS_FUNCTION u8 ls_to_fp8(f32 a, __nv_fp8_interpretation_t as) {
  return __nv_cvt_float_to_fp8(a, __NV_NOSAT, as);
}
LS_FUNCTION u8 ls_to_fp8(f64 a, __nv_fp8_interpretation_t as) {
  return __nv_cvt_double_to_fp8(a, __NV_NOSAT, as);
}
LS_FUNCTION u8 ls_to_fp8(f16 a, __nv_fp8_interpretation_t as) {
  return __nv_cvt_halfraw_to_fp8(a, __NV_NOSAT, as);
}
LS_FUNCTION u8 ls_to_fp8(bf16 a, __nv_fp8_interpretation_t as) {
  return __nv_cvt_bfloat16raw_to_fp8(a, __NV_NOSAT, as);
}
#define ls_f8e4m3(a) ls_from_bits<f8e4m3>(ls_to_fp8(a, __NV_E4M3))
#define ls_f8e5m2(a) ls_from_bits<f8e5m2>(ls_to_fp8(a, __NV_E5M2))

// @snippet ls_pair needs LS_NARROW
LS_FUNCTION __half2 ls_pair(f16 low, f16 high) { return __halves2half2(low, high); }
LS_FUNCTION __nv_bfloat162 ls_pair(bf16 low, bf16 high) { return __halves2bfloat162(low, high); }

// @snippet ls_lane
template <class Pair>
LS_FUNCTION auto ls_lane(Pair pair, u64 x) {
  return x % 2 == 0 ? pair.x : pair.y;
}
