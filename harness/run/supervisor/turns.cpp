#include "harness/run/supervisor/turns.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "base/error.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kNobody = UINT64_MAX;

// Most turns are shorter than putting a thread to sleep and waking it, during which the card would be idle.
constexpr std::chrono::microseconds kSpin{500};

// Shared memory, since a message for each turn would take longer than most turns do.
std::uint64_t* map_record(const fs::path& record) {
  write_file(record, std::string(sizeof kNobody, '\xff'));
  const int file = open(record.c_str(), O_RDWR | O_CLOEXEC);
  void* memory = mmap(nullptr, sizeof kNobody, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int cause = errno;
  close(file);
  if (memory == MAP_FAILED) throw Error("cannot map {}: {}", record.string(), std::strerror(cause));
  return static_cast<std::uint64_t*>(memory);
}

}  // namespace

BackendLock::BackendLock(Backend& backend, const fs::path& record, std::function<void()> alive)
    : backend_(backend), alive_(std::move(alive)), holder_(map_record(record)) {}

BackendLock::~BackendLock() { munmap(const_cast<std::uint64_t*>(holder_), sizeof kNobody); }

std::optional<std::uint64_t> turn_holder(const fs::path& record) {
  std::uint64_t number = kNobody;
  read_file(record).copy(reinterpret_cast<char*>(&number), sizeof number);
  return number == kNobody ? std::nullopt : std::optional(number);
}

class Turns::Turn {
 public:
  explicit Turn(Turns& owner) : owner_(owner) {
    if (owner.held_++ != 0) return;
    const auto start = std::chrono::steady_clock::now();
    std::mutex& mutex = owner.lock_.mutex_;
    while (!mutex.try_lock()) {
      if (std::chrono::steady_clock::now() - start > kSpin) {
        mutex.lock();
        break;
      }
      __builtin_ia32_pause();
    }
    owner.waited_ += std::chrono::steady_clock::now() - start;
    *owner.lock_.holder_ = owner.number_;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    if (--owner_.held_ != 0) return;
    *owner_.lock_.holder_ = kNobody;
    owner_.lock_.mutex_.unlock();
    owner_.lock_.alive_();
  }

  auto use(const auto& work) {
    try {
      return work(owner_.lock_.backend_);
    } catch (const NoResult& refusal) {
      if (refusal.kind == NoResult::Kind::Spoiled) ++owner_.held_;
      throw;
    }
  }

 private:
  Turns& owner_;
};

class Turns::HeldResults final : public Results {
 public:
  HeldResults(Turns& owner, const auto& run) : turn_(owner), inner_(turn_.use(run)) {}

  void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) override {
    turn_.use([&](Backend& /*backend*/) { inner_->read(output, offset, into); });
  }

  std::vector<BlockDigest> digest(std::size_t output, std::uint64_t offset, std::uint64_t size,
                                  std::uint64_t count) override {
    return turn_.use([&](Backend& /*backend*/) { return inner_->digest(output, offset, size, count); });
  }

  [[nodiscard]] std::optional<InputChange> changed_input() const override { return inner_->changed_input(); }

 private:
  Turn turn_;
  std::unique_ptr<Results> inner_;
};

void Turns::prepare(std::span<const Program> programs, const Progress& progress) {
  Turn(*this).use([&](Backend& backend) { backend.prepare(programs, progress); });
}

void Turns::prepare_briefly(std::span<const Program> programs, const Progress& progress) {
  Turn(*this).use([&](Backend& backend) { backend.prepare_briefly(programs, progress); });
}

void Turns::require(const Program& program) {
  Turn(*this).use([&](Backend& backend) { backend.require(program); });
}

std::span<std::byte> Turns::staging(std::size_t size) {
  return Turn(*this).use([&](Backend& backend) { return backend.staging(size); });
}

std::unique_ptr<Results> Turns::run(const Program& program, const Launch& launch) {
  return std::make_unique<HeldResults>(*this, [&](Backend& backend) { return backend.run(program, launch); });
}

void Turns::require_module(const Module& module) {
  Turn(*this).use([&](Backend& backend) { backend.require_module(module); });
}

std::unique_ptr<Results> Turns::run_module(const Module& module, std::span<const Buffer> buffers) {
  return std::make_unique<HeldResults>(*this,
                                       [&](Backend& backend) { return backend.run_module(module, buffers); });
}

}  // namespace lockstep
