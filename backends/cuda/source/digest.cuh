// Adds the digest of each block of `words` words to two sums of its own. The grid's y is the block.
extern "C" __global__ void ls_digest(const u64* data, u64 words, u64* sums) {
  const u64* block = data + blockIdx.y * words;
  u64 first = 0, second = 0;
#ifdef __CUDA_ARCH__
#pragma unroll 8
  for (u32 i = blockIdx.x * blockDim.x + threadIdx.x; i < words; i += gridDim.x * blockDim.x) {
    const u64 term = ls_digest_first(block[i], i);
    first += term;
    second += ls_digest_second(term);
  }
  for (int step = 16; step != 0; step /= 2) {
    first += __shfl_down_sync(~0u, first, step);
    second += __shfl_down_sync(~0u, second, step);
  }
  if (threadIdx.x % 32 != 0) return;
  atomicAdd(sums + 2 * blockIdx.y, first);
  atomicAdd(sums + 2 * blockIdx.y + 1, second);
#else
  if (blockIdx.x != 0 || threadIdx.x != 0) return;
  for (u64 i = 0; i < words; ++i) {
    const u64 term = ls_digest_first(block[i], i);
    first += term;
    second += ls_digest_second(term);
  }
  sums[2 * blockIdx.y] = first;
  sums[2 * blockIdx.y + 1] = second;
#endif
}

#ifdef LS_HOST
extern "C" void ls_digest_entry(void** at) { ls_digest(*(u64**)at[0], *(u64*)at[1], *(u64**)at[2]); }
#endif
