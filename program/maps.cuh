// The maps behind generated inputs and digests, on which a backend and the judge must agree. No right answer
// depends on them. Kernels compile this very text, so it is plain integer code.

LS_FUNCTION unsigned long long ls_stir(unsigned long long x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
  return x ^ (x >> 31);
}

// A block's digest is two sums over its words, which any number of threads can share. The first term is
// one-to-one in the word, so a change to any one word always shows. The second is made from the first, but
// not linearly.
LS_FUNCTION unsigned long long ls_digest_first(unsigned long long word, unsigned long long place) {
  return ls_stir(word + ((place + 1) * 0x9e3779b97f4a7c15ULL));
}

LS_FUNCTION unsigned long long ls_digest_second(unsigned long long first) {
  return (first >> 32) * (first & 0xffffffffULL);
}

// An integer of any bit length. One in eight lies within 4 of a power of two, and half are negated.
LS_FUNCTION unsigned long long ls_spread_integer(unsigned long long index, unsigned long long width) {
  const unsigned long long bits = ls_stir(index * 0x9e3779b97f4a7c15ULL);
  const unsigned long long choice = ((bits ^ (bits >> 33)) * 0xd6e8feb86659fd93ULL) >> 32;
  const unsigned long long ones = ~0ULL >> (64 - width);
  const unsigned long long kept = ones >> ((choice >> 8) & ((choice & 3) == 0 ? 0 : width - 1));
  const unsigned long long value = (choice & 28) == 0 ? (kept >> 1) + (bits & 7) - 3 : bits & kept;
  return ((choice & 32) == 0 ? value : 0 - value) & ones;
}

// A float. A quarter have any exponent, most lie within 2^16 or 2^4 of 1, and one in eight is at an end of
// the range. A quarter end in a run of zeros or ones, which makes integers, ties, zeros and infinities.
LS_FUNCTION unsigned long long ls_spread_float(unsigned long long index, unsigned long long width,
                                               unsigned long long fraction_bits) {
  const unsigned long long bits = ls_stir(index * 0x9e3779b97f4a7c15ULL);
  const unsigned long long choice = ((bits ^ (bits >> 33)) * 0xd6e8feb86659fd93ULL) >> 32;
  const unsigned long long fields = (1ULL << (width - 1 - fraction_bits)) - 1;
  const unsigned long long any = bits >> fraction_bits;
  const unsigned long long kind = choice & 7;
  const unsigned long long reach = kind < 5 ? 15 : 3;
  const unsigned long long near_one = (fields >> 1) - reach + (any & ((2 * reach) + 1));
  const unsigned long long rare = kind == 7 ? (any & 3) - 2 : any;
  const unsigned long long exponent = (kind < 2 || kind == 7 ? rare : near_one) & fields;
  const unsigned long long longest = (8ULL << fraction_bits) - 1;
  const unsigned long long any_run = longest >> ((((choice >> 8) & 255) * (fraction_bits + 4)) >> 8);
  const unsigned long long run = (choice & 24) == 0 ? any_run : 0;
  const unsigned long long fraction = (choice & 96) == 0 ? bits | run : bits & ~run;
  return (((choice >> 7) & 1) << (width - 1)) | (exponent << fraction_bits) |
         (fraction & ((1ULL << fraction_bits) - 1));
}
