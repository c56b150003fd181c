#include "backends/cuda/process_launcher.hpp"

#include <algorithm>

#include "backends/cuda/source/prelude.hpp"
#include "base/error.hpp"

namespace lockstep {

namespace {

using enum NoResult::Kind;

bool is_for_adapters(const std::string& verb) {
  return verb.starts_with("pool_") || verb == "invert" || verb == "compile";
}

}  // namespace

bool ProcessLauncher::is_library() const {
  return setting_.adapter && setting_.adapter->command.role == adapters::Role::Backend;
}

bool ProcessLauncher::has_driver() const {
  return is_library() ? setting_.adapter->ready.gpu : target().card.has_value();
}

adapters::Target ProcessLauncher::built_in(const std::string& binding, const std::string& fault) const {
  const std::string name = has_driver() ? binding : "host";
  return {{.words = {installation_root() / "libexec/lockstep/lockstep-binding", name, fault,
                     target().libcudart, setting_.compile_context.scratch},
           .card = has_driver() ? target().card->uuid : "",
           .role = adapters::Role::Binding,
           .libcuda = target().libcuda},
          {.name = name, .version = "built-in", .gpu = true}};
}

std::shared_ptr<bindings::Caller> ProcessLauncher::start(const adapters::Target& adapter) const {
  try {
    return std::make_shared<bindings::Caller>(adapter, setting_.compile_context.limit, setting_.alive);
  } catch (const Error& error) {
    // It started when the run was planned.
    throw NoResult(Crashed, error.what());
  }
}

bool ProcessLauncher::is_exclusive() const { return has_driver() && !target().card->is_shareable(); }

void ProcessLauncher::require(const std::vector<std::string>& verbs) const {
  if (!setting_.adapter) {
    if (!has_driver() && target().backend != "host")
      throw NoResult(Skipped, "a binding needs a card, and this target only compiles");
    if (const auto lacking = std::ranges::find_if(verbs, is_for_adapters); lacking != verbs.end())
      throw NoResult(Unsupported, fmt::format("the built-in bindings have no verb '{}'", *lacking));
    return;
  }
  const adapters::Ready& ready = setting_.adapter->ready;
  for (const std::string& verb : verbs) {
    if (std::ranges::count(ready.verbs, verb) == 0)
      throw NoResult(Unsupported, fmt::format("{} has no verb '{}'", ready.name, verb));
  }
}

std::shared_ptr<bindings::Caller> ProcessLauncher::start(const std::vector<std::string>& verbs) const {
  require(verbs);
  return start(setting_.adapter ? *setting_.adapter : built_in(target().binding, target().fault));
}

std::shared_ptr<bindings::Caller> ProcessLauncher::start_reference() const {
  return start(built_in("driver", ""));
}

std::string ProcessLauncher::compile(const std::string& source) {
  const std::scoped_lock lock(mutex_);
  if (!images_.contains(source)) {
    images_.emplace(
        source, cuda::compile(cuda::compiler_for(target()),
                              cuda::prelude(target().backend == "host") + source, setting_.compile_context));
    setting_.alive();
  }
  return images_.at(source);
}

}  // namespace lockstep
