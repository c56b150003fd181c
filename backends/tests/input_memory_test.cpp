#include "backends/cuda/input_memory.hpp"

#include <gmock/gmock.h>

#include "backends/bindings/native.hpp"
#include "base/files.hpp"

namespace lockstep::cuda {
namespace {

// Its pieces take several copies to read back.
TEST(InputMemory, FindsAChangeAnywhereInARepeatingArrayOrBesideIt) {
  constexpr std::int64_t kCount = 40'000'003;
  constexpr std::uint64_t kPeriod = 65'521;
  const TemporaryFolder folder;
  Device device(host_binding(folder.path()), 0);
  Program program;
  program.outputs.push_back({"out", {program.add({"a", Type::U8})}});
  Buffer buffer{kCount, Bytes(kPeriod + 1), {}, kPeriod};
  for (std::size_t i = 0; i < buffer.bytes.size(); ++i) buffer.bytes[i] = static_cast<std::byte>(i % 251);
  const Launch launch{{buffer}, {dense_view({kCount})}};

  const InputMemory memory(device, program, launch, 0);
  auto* const values = from_handle<std::byte*>(memory.address());
  EXPECT_EQ(values[(600 * kPeriod) + 7], buffer.bytes[7]);
  EXPECT_EQ(values[kCount - 1], buffer.bytes.back());
  EXPECT_EQ(memory.change(), std::nullopt);
  for (const std::int64_t at :
       std::initializer_list<std::int64_t>{-1, 0, 1 << 24, kCount - 2, kCount - 1, kCount}) {
    const std::byte was = values[at];
    values[at] = ~was;
    EXPECT_EQ(memory.change(), (InputChange{0, at, was, at < 0 || at >= kCount})) << at;
  }
}

}  // namespace
}  // namespace lockstep::cuda
