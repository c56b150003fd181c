#include "engine/sweep/judge_pool.hpp"

#include <algorithm>
#include <utility>

namespace lockstep {

JudgePool::JudgePool(std::span<std::byte> memory, std::size_t block_size, unsigned threads, Judge judge)
    : memory_(memory),
      block_size_(block_size),
      judge_(std::move(judge)),
      unjudged_(memory.size() / block_size / kBlocksInASlot) {
  for (unsigned i = 0; i < threads; ++i) threads_.emplace_back([this] { work(); });
}

JudgePool::~JudgePool() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  queued_.notify_all();
}

void JudgePool::add(std::uint64_t first_block, std::uint64_t count,
                    const std::function<void(std::span<std::byte>)>& fill) {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return std::ranges::find(unjudged_, 0) != unjudged_.end(); });
  if (failure_) std::rethrow_exception(failure_);
  const auto slot = static_cast<std::size_t>(std::ranges::find(unjudged_, 0) - unjudged_.begin());
  lock.unlock();
  const std::span<std::byte> bytes =
      memory_.subspan(slot * kBlocksInASlot * block_size_, count * block_size_);
  fill(bytes);
  lock.lock();
  for (std::uint64_t i = 0; i < count; ++i)
    queue_.push_back({first_block + i, slot, bytes.subspan(i * block_size_, block_size_)});
  unjudged_[slot] = count;
  lock.unlock();
  queued_.notify_one();
}

void JudgePool::wait() {
  std::unique_lock lock(mutex_);
  freed_.wait(lock, [this] { return std::ranges::max(unjudged_) == 0; });
  if (failure_) std::rethrow_exception(failure_);
}

void JudgePool::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    queued_.wait(lock, [this] { return closed_ || !queue_.empty(); });
    if (closed_) return;
    const Task task = queue_.front();
    queue_.pop_front();
    const bool more = !queue_.empty();
    lock.unlock();
    // Each judge wakes the next, which leaves the caller free to copy.
    if (more) queued_.notify_one();
    std::exception_ptr failure;
    try {
      judge_(task.block, task.bytes);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (!failure_) failure_ = failure;
    if (--unjudged_[task.slot] == 0) freed_.notify_one();
  }
}

}  // namespace lockstep
