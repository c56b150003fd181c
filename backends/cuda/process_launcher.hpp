#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "backends/bindings/caller.hpp"
#include "backends/cuda/cuda_backend.hpp"

namespace lockstep {

// Gives each case of the runtime suite processes of its own that hold the target's binding, or its library.
// Several threads may use it.
class ProcessLauncher {
 public:
  struct Setting {
    cuda::Target target;                      // for a library, only its card
    std::optional<adapters::Target> adapter;  // a library, or a binding that is not built in
    cuda::CompileContext compile_context;
    std::function<void()> alive;
  };

  explicit ProcessLauncher(Setting setting) : setting_(std::move(setting)) {}

  [[nodiscard]] const cuda::Target& target() const { return setting_.target; }
  [[nodiscard]] bool is_library() const;
  [[nodiscard]] bool has_driver() const;

  // Whether the card takes only one context, so that no two processes may use it at once.
  [[nodiscard]] bool is_exclusive() const;

  // Throws NoResult if it lacks one of the verbs.
  void require(const std::vector<std::string>& verbs) const;

  // The same, or if it does not start.
  [[nodiscard]] std::shared_ptr<bindings::Caller> start(const std::vector<std::string>& verbs) const;

  // One that calls the driver directly, with no planted fault.
  [[nodiscard]] std::shared_ptr<bindings::Caller> start_reference() const;

  // A module's image, by the target's compiler. The prelude goes before `source`. Throws NoResult.
  std::string compile(const std::string& source);

 private:
  [[nodiscard]] adapters::Target built_in(const std::string& binding, const std::string& fault) const;
  [[nodiscard]] std::shared_ptr<bindings::Caller> start(const adapters::Target& adapter) const;

  Setting setting_;
  std::mutex mutex_;
  std::map<std::string, std::string> images_;
};

}  // namespace lockstep
