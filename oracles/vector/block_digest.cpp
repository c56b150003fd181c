#include "oracles/vector/block_digest.hpp"

#include <cstring>

#include "oracles/vector/isa.hpp"
#include "program/generated.hpp"

namespace lockstep {

BlockDigest block_digest(std::span<const std::byte> bytes) {
  return vectorized([bytes] {
    std::uint64_t first = 0;
    std::uint64_t second = 0;
    for (std::uint64_t i = 0; i < bytes.size() / 8; ++i) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[8 * i], 8);
      const std::uint64_t term = ls_digest_first(word, i);
      first += term;
      second += ls_digest_second(term);
    }
    return BlockDigest{first, second};
  });
}

}  // namespace lockstep
