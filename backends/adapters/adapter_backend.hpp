#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "backends/adapters/connection.hpp"
#include "backends/adapters/request.hpp"
#include "backends/backend.hpp"

namespace lockstep::adapters {

// An adapter that has been asked what it is.
struct Target {
  Command command;
  Ready ready;
  bool is_alone = false;  // whether its card takes only one process at a time
};

// Runs programs in one adapter process, which it starts when first needed, and again whenever it is lost.
// It is for one thread.
class AdapterBackend final : public Backend {
 public:
  // `alive` is called after each run.
  AdapterBackend(const Target& target, Seconds timeout, std::function<void()> alive = [] {});
  ~AdapterBackend() override;

  [[nodiscard]] bool runs() const override { return true; }
  void prepare(std::span<const Program> /*programs*/, const Progress& /*progress*/) override {}
  void require(const Program& program) override;
  std::unique_ptr<Results> run(const Program& program, const Launch& launch) override;

  // Ends its process, if it has one.
  void hang_up();

  // Whether any run has had an answer that kept to the protocol.
  [[nodiscard]] bool has_answered() const { return has_answered_; }

 private:
  class KeptResults;

  Connection& connection();
  // Throws NoResult unless the answer is `done`, with outputs of those types and sizes.
  void ask(const std::string& line, const std::vector<Response::Output>& outputs);

  const Target& target_;
  Seconds timeout_;
  std::function<void()> alive_;
  std::optional<Connection> connection_;
  std::unordered_map<std::string, std::uint64_t> program_numbers_;
  std::uint64_t runs_ = 0;
  bool has_answered_ = false;
};

// Has a new process of the adapter write it. Throws NoResult if there can be none. If the target
// is alone, this thread's backend first hangs up.
Standalone write_standalone(const Target& target, Seconds timeout, const Program& program,
                            const Launch& launch, const ReproducerSpec& spec);

}  // namespace lockstep::adapters
