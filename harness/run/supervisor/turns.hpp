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

class Turnstile {
 public:
  // The number of the case whose turn it is goes to `record`, where it outlives a crash.
  // `alive` is called as each turn ends.
  Turnstile(Backend& backend, const fs::path& record, std::function<void()> alive);
  Turnstile(const Turnstile&) = delete;
  Turnstile& operator=(const Turnstile&) = delete;
  ~Turnstile();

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
  Turns(Turnstile& turnstile, std::uint64_t number) : turnstile_(turnstile), number_(number) {}

  [[nodiscard]] bool runs() const override { return turnstile_.backend_.runs(); }
  void prepare(std::span<const Program> programs, const Progress& progress) override;
  void prepare_briefly(std::span<const Program> programs, const Progress& progress) override;
  void require(const Program& program) override;
  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override;
  std::span<std::byte> staging(std::size_t size) override;

  [[nodiscard]] double seconds_waited() const { return waited_.count(); }

 private:
  class Turn;
  class HeldResults;

  Turnstile& turnstile_;
  std::uint64_t number_;
  unsigned held_ = 0;
  std::chrono::duration<double> waited_{0};
};

}  // namespace lockstep
