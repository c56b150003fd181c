#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "backends/backend.hpp"
#include "base/files.hpp"

// Cases make inputs and judge results side by side, and take turns at the backend. So the device is kept
// busy, and when it crashes or hangs there is still exactly one case to blame.
namespace lockstep {

class BackendLock {
 public:
  // The number of the case whose turn it is goes to `record`, where it outlives a crash.
  // `alive` is called as each turn ends.
  BackendLock(Backend& backend, const fs::path& record, std::function<void()> alive);
  BackendLock(const BackendLock&) = delete;
  BackendLock& operator=(const BackendLock&) = delete;
  ~BackendLock();

 private:
  friend class Turns;

  Backend& backend_;
  std::function<void()> alive_;
  std::mutex mutex_;
  volatile std::uint64_t* holder_;
};

// The case whose turn it was when the worker ended, if any.
std::optional<std::uint64_t> turn_holder(const fs::path& record);

// The backend as one case sees it. A turn lasts until a run's results are dropped. After a sticky error it
// never ends, since every later case would meet that error too.
class Turns final : public Backend {
 public:
  Turns(BackendLock& lock, std::uint64_t number) : lock_(lock), number_(number) {}

  [[nodiscard]] bool runs() const override { return lock_.backend_.runs(); }
  void prepare(std::span<const Program> programs, const Progress& progress) override;
  void prepare_briefly(std::span<const Program> programs, const Progress& progress) override;
  void require(const Program& program) override;
  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override;
  void require_module(const Module& module) override;
  std::unique_ptr<Results> run_module(const Module& module, std::span<const Buffer> buffers) override;
  std::span<std::byte> staging(std::size_t size) override;

  [[nodiscard]] double seconds_waited() const { return waited_.count(); }

 private:
  class Turn;
  class HeldResults;

  BackendLock& lock_;
  std::uint64_t number_;
  unsigned held_ = 0;
  std::chrono::duration<double> waited_{0};
};

}  // namespace lockstep
