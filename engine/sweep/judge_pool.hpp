#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

namespace lockstep {

// Threads that judge blocks while the caller fetches the next ones. It holds a fixed number of them at a
// time.
class JudgePool {
 public:
  using Judge = std::function<void(std::uint64_t block, std::span<const std::byte> bytes)>;

  // A slot holds this many blocks, since a copy has a cost besides its size.
  static constexpr std::uint64_t kBlocksInASlot = 4;

  // `memory` is cut into slots.
  JudgePool(std::span<std::byte> memory, std::size_t block_size, unsigned threads, Judge judge);
  JudgePool(const JudgePool&) = delete;
  JudgePool& operator=(const JudgePool&) = delete;
  ~JudgePool();

  // Waits for a free slot, has `fill` put `count` blocks there, and queues them. Both rethrow what a judge
  // threw.
  void add(std::uint64_t first_block, std::uint64_t count,
           const std::function<void(std::span<std::byte>)>& fill);
  void wait();

 private:
  struct Task {
    std::uint64_t block;
    std::size_t slot;
    std::span<std::byte> bytes;
  };

  void work();

  std::span<std::byte> memory_;
  std::size_t block_size_;
  Judge judge_;
  std::mutex mutex_;
  std::condition_variable queued_;
  std::condition_variable freed_;
  std::deque<Task> queue_;
  std::vector<std::uint64_t> unjudged_;  // blocks in each slot
  std::exception_ptr failure_;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace lockstep
