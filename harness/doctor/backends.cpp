#include "harness/doctor/backends.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/doctor/binding_check.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/supervisor/card_access.hpp"
#include "reports/terminal.hpp"

namespace lockstep::doctor {
namespace {

std::vector<Plan> plans_for(const std::string& backend, Options options, const cuda::Survey& machine) {
  options.backends = {backend};
  if (is_built_in(backend) && !names_a_binding_adapter(options)) options.python.clear();
  return plan_run(options, machine);
}

// A list of all takes the paths that a run would refuse for a backend that has no use for them.
Options without_unused_paths(Options options, const std::string& backend) {
  if (backend == "host" || !is_built_in(backend)) options.libcuda.clear();
  if (backend != "nvrtc") options.nvrtc.clear();
  if (backend != "clang") options.clang.clear();
  return options;
}

BackendState state_of(const std::string& backend, const Plan& plan) {
  if (!plan.trouble.empty()) return {.backend = backend, .trouble = plan.trouble};
  return {backend, first_line(heading({.target = plan.facts, .versions = plan.versions}))};
}

BackendState unusable(const std::string& name, const std::string& why) {
  return {.backend = name, .trouble = fmt::format("{}: cannot be used: {}", name, why)};
}

// Throws an Error if the adapter does not start.
adapters::Target ask_binding(const std::string& binding, const Options& options,
                             const std::optional<cuda::Card>& card) {
  adapters::Command command = adapters::command_for(binding, options.python, adapters::Role::Binding);
  command.card = card ? card->uuid : "";
  command.libcuda = options.libcuda;
  return {command, adapters::Connection(command, options.timeout).ready()};
}

// A card that cannot be had is an Error, and no problem of what is examined. A stranger may take it at any
// time.
void examine_on(const std::optional<cuda::Card>& card, const Options& options,
                const std::function<const BackendState&()>& examine) {
  in_turn_at(card, options.libcuda, [&] {
    if (card) require_free(*card, options.libcuda);
    if (!examine().is_well() && card) require_free(*card, options.libcuda);
  });
}

BackendState state_of(const adapters::Target& binding) {
  const adapters::Ready& ready = binding.ready;
  return {binding.command.given,
          fmt::format("{} {}, with {} verbs", ready.name, ready.version, ready.verbs.size())};
}

}  // namespace

bool names_a_binding_adapter(const Options& options) {
  return !std::ranges::all_of(options.bindings, is_built_in_binding);
}

bool BackendState::is_well() const {
  return trouble.empty() && std::ranges::all_of(claims, [](const Claim& one) { return one.problem.empty(); });
}

std::vector<BackendState> list_backends(const Options& options, const cuda::Survey& machine,
                                        const Listener& listener) {
  std::vector<BackendState> states;
  const auto add = [&](const BackendState& state) { listener.on_backend(states.emplace_back(state)); };
  for (const std::string& backend : backend_names()) {
    try {
      for (const Plan& plan : plans_for(backend, without_unused_paths(options, backend), machine))
        add(plan.trouble.empty() ? state_of(backend, plan) : unusable(backend, last_lines(plan.trouble, 1)));
    } catch (const Error& error) {
      add(unusable(backend, first_line(error.what())));
    }
  }
  return states;
}

std::vector<BackendState> check_backends(const Options& options, const cuda::Survey& machine,
                                         const Listener& listener) {
  std::vector<BackendState> states;
  for (const std::string& backend : options.backends) {
    for (const Plan& plan : plans_for(backend, options, machine)) {
      const bool is_on_the_cpu = plan.trouble.empty() && !plan.facts.gpu;
      examine_on(is_on_the_cpu ? std::nullopt : plan.built_in.card, options, [&]() -> const BackendState& {
        BackendState& state = states.emplace_back(state_of(backend, plan));
        listener.on_backend(state);
        if (!plan.trouble.empty() || !plan.adapter) return state;
        check_adapter(plan, options.timeout,
                      [&](const Claim& claim) { listener.on_claim(state.claims.emplace_back(claim)); });
        return state;
      });
    }
  }
  return states;
}

std::vector<BackendState> list_bindings(const Options& options, const cuda::Survey& machine,
                                        const Listener& listener) {
  std::vector<BackendState> states;
  const auto card = machine.cards.empty() ? std::nullopt : std::optional(machine.cards.front());
  for (const std::string& binding : adapters::shipped_names(adapters::Role::Binding)) {
    try {
      states.push_back(state_of(ask_binding(binding, options, card)));
    } catch (const Error& error) {
      states.push_back(unusable(binding, last_lines(error.what(), 1)));
    }
    listener.on_backend(states.back());
  }
  return states;
}

std::vector<BackendState> check_bindings(const Options& options, const cuda::Survey& machine,
                                         const Listener& listener) {
  std::vector<BackendState> states;
  for (const std::string& binding : options.bindings) {
    if (is_built_in_binding(binding)) continue;
    const std::optional<cuda::Card> card = chosen_cards(options, machine).front();
    examine_on(card, options, [&]() -> const BackendState& {
      std::optional<adapters::Target> target;
      try {
        states.push_back(state_of(target.emplace(ask_binding(binding, options, card))));
      } catch (const Error& error) {
        states.push_back({.backend = binding, .trouble = fmt::format("{}: {}", binding, error.what())});
      }
      BackendState& state = states.back();
      listener.on_backend(state);
      if (!target) return state;
      check_binding(*target, options.timeout,
                    [&](const Claim& claim) { listener.on_claim(state.claims.emplace_back(claim)); });
      return state;
    });
  }
  return states;
}

}  // namespace lockstep::doctor
