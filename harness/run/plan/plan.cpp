#include "harness/run/plan/plan.hpp"

#include <algorithm>
#include <map>

#include "backends/cuda/faults/faults.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/system/kernel_module.hpp"
#include "base/text.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/targets.hpp"
#include "harness/run/supervisor/card_access.hpp"

namespace lockstep {
namespace {

Plan plan_of(const cuda::Target& target) {
  return {.built_in = target,
          .facts = facts_of(target),
          .versions = versions_of(target),
          .dialect = shipped_file("dialects", target.math.empty() ? "cuda" : "cuda-" + target.math),
          .expectations = shipped_file("expectations", "cuda")};
}

TargetFacts facts_of(const adapters::Ready& ready, const std::optional<cuda::Card>& card) {
  if (!ready.gpu)
    return {.name = ready.name + "-cpu",
            .backend = ready.name,
            .device = "CPU",
            .arch = "x86-64",
            .reach = "native"};
  return {.name = fmt::format("{}-{}", ready.name, card->uuid),
          .backend = ready.name,
          .device = card->name,
          .card = card->uuid,
          .gpu = true,
          .arch = fmt::format("compute_{}", card->arch),
          .reach = "native"};
}

void add_versions(Plan& plan, const adapters::Ready& ready) {
  plan.versions.push_back({ready.name, ready.version});
  for (const auto& [name, version] : ready.versions) {
    if (name != "driver" && std::ranges::count(plan.versions, name, &NamedVersion::name) == 0)
      plan.versions.push_back({name, version});
  }
}

adapters::Command command_for(const std::string& given, adapters::Role role,
                              const std::optional<cuda::Card>& card, const Options& options) {
  adapters::Command command = adapters::command_for(given, options.python, role);
  if (card) command.card = card->uuid;
  if (!options.cache_dir.empty()) command.cache = fs::absolute(options.cache_dir / "adapters");
  return command;
}

// For one that does not start. A shipped one must then replace its report of the night before.
std::string presumed_name(const adapters::Command& command) {
  return is_shipped(command) ? command.given : "adapter-" + digest(command.given).substr(0, 8);
}

// Starts an adapter, and leaves in `used` what that took if it `traces`. Throws an Error.
adapters::Ready introduce(const adapters::Command& command, Seconds timeout, bool traces,
                          Dependencies& used) {
  if (traces) {
    const TemporaryFolder folder;
    adapters::Command traced = command;
    traced.trace = trace_in(folder.path());
    write_file(traced.trace, "");
    try {
      const adapters::Connection connection(traced, timeout);
      used = read_trace(traced.trace);
      return connection.ready();
    } catch (const Error&) {
      // One under a debugger or sudo works only untraced.
      if (!has_any(read_trace(traced.trace), Dependency::Kind::Privileged)) throw;
      used = {{Dependency::Kind::Unknown}};
    }
  }
  return adapters::Connection(command, timeout).ready();
}

// Plans the targets whose binding is an adapter's. Each is asked what it is only once.
class BindingPlanner {
 public:
  BindingPlanner(const Options& options, bool traces) : options_(options), traces_(traces) {}

  Plan plan(cuda::Target target) {
    adapters::Target binding{command_for(target.binding, adapters::Role::Binding, target.card, options_)};
    binding.command.libcuda = target.libcuda;
    const auto& [ready, trouble, used] = ask(binding.command, target.card);
    binding.ready = ready;
    target.binding = ready.name;
    Plan plan = plan_of(target);
    plan.binding = binding;
    plan.trouble = trouble;
    plan.used_at_start = used;
    if (trouble.empty()) add_versions(plan, ready);
    return plan;
  }

 private:
  struct Handshake {
    adapters::Ready ready;
    std::string trouble;
    Dependencies used;
  };

  const Handshake& ask(const adapters::Command& command, const std::optional<cuda::Card>& card) {
    if (asked_.contains(command.given)) return asked_.at(command.given);
    Handshake its{{.name = presumed_name(command)}};
    try {
      in_turn_at(card, options_.libcuda,
                 [&] { its.ready = introduce(command, options_.timeout, traces_, its.used); });
    } catch (const Error& error) {
      its.trouble = fmt::format("{}: {}", command.given, error.what());
    }
    const auto is_twin = [&](const auto& other) { return other.second.ready.name == its.ready.name; };
    if (is_built_in_binding(its.ready.name) || std::ranges::any_of(asked_, is_twin))
      throw Error("two bindings call themselves {}, and would share a report", its.ready.name);
    return asked_[command.given] = std::move(its);
  }

  const Options& options_;
  bool traces_;
  std::map<std::string, Handshake> asked_;
};

bool may_use_a_card(const std::string& adapter) { return adapter != "numpy"; }

void ask_what_it_is(Plan& plan, const Options& options, bool traces) {
  const std::optional<cuda::Card>& card = plan.built_in.card;
  adapters::Ready& ready = plan.adapter->ready;
  in_turn_at(may_use_a_card(plan.adapter->command.given) ? card : std::nullopt, "",
             [&] { ready = introduce(plan.adapter->command, options.timeout, traces, plan.used_at_start); });
  plan.adapter->is_alone = ready.gpu && card && !card->is_shareable();
  if (ready.gpu && !card) throw Error("the adapter says that it runs on a GPU, but it was given none");
  plan.facts = facts_of(ready, card);
  add_versions(plan, ready);
  if (ready.gpu) plan.versions.push_back({"driver", cuda::version_text(card->driver)});
  if (options.require_gpu && !ready.gpu)
    throw Error("--require-gpu was given, but {} runs on the CPU", ready.name);
  if (options.dialect.empty()) plan.dialect = shipped_file("dialects", ready.dialect);
  if (options.expect.empty() && !ready.expectations.empty())
    plan.expectations = shipped_file("expectations", ready.expectations);
}

Plan plan_adapter(const std::string& backend, const std::optional<cuda::Card>& card, const Options& options,
                  bool traces) {
  const adapters::Command command = command_for(backend, adapters::Role::Backend, card, options);
  Plan plan{.built_in = {.card = card},
            .adapter = adapters::Target{command},
            .facts = {.name = fmt::format("{}-{}", presumed_name(command),
                                          card && may_use_a_card(backend) ? card->uuid : "cpu"),
                      .backend = backend,
                      .device = "none",
                      .arch = "none",
                      .reach = "none"},
            .versions = {{"lockstep", LOCKSTEP_VERSION}}};
  try {
    ask_what_it_is(plan, options, traces);
  } catch (const Error& error) {
    plan.trouble = fmt::format("{}: {}", backend, error.what());
  }
  return plan;
}

void add_adapter(std::vector<Plan>& plans, const std::string& backend, const Options& options,
                 const cuda::Survey& machine, bool traces) {
  for (const std::optional<cuda::Card>& card : chosen_cards(options, machine)) {
    Plan plan = plan_adapter(backend, card, options, traces);
    const auto twin =
        std::ranges::find(plans, plan.facts.name, [](const Plan& one) { return one.facts.name; });
    if (twin == plans.end()) {
      plans.push_back(std::move(plan));
    } else if (twin->adapter && twin->adapter->command.words != plan.adapter->command.words) {
      throw Error("two adapters call themselves {}, and would share a report", plan.facts.backend);
    }
  }
}

void refuse_what_cannot_apply(const Options& options, const Options& built_in) {
  const bool only_adapters = built_in.backends.empty() && !options.backends.empty();
  const bool any_adapter = built_in.backends.size() != options.backends.size();
  if (const std::string option = compiler_option_in(options); only_adapters && !option.empty())
    throw Error("{} is for the nvrtc, nvcc and clang backends; an adapter's library does its own compiling",
                option);
  const bool any_foreign = any_adapter || !std::ranges::all_of(options.bindings, is_built_in_binding);
  if (any_adapter && !options.fault.empty())
    throw Error("--fault is for the built-in backends, not for an adapter");
  if (any_foreign && !options.fault.empty() && cuda::fault_named(options.fault).wrap != nullptr)
    throw Error("{} is a fault for the built-in bindings, not for an adapter", options.fault);
  if (!any_foreign && !options.python.empty())
    throw Error("--python is for an adapter; name one with --backend or --binding");
}

// The same options, for the built-in backends among those named.
Options for_built_in(const Options& options) {
  Options built_in = options;
  std::erase_if(built_in.backends, [](const std::string& name) { return !is_built_in(name); });
  if (built_in.backends.size() != options.backends.size() && only_host(built_in)) built_in.device.clear();
  return built_in;
}

// Their kernels would only be compiled, and the run pass with no call of them.
void refuse_bindings_without_a_card(const Options& options, const cuda::Survey& machine) {
  const auto foreign = std::ranges::find_if_not(options.bindings, is_built_in_binding);
  if (foreign != options.bindings.end() && machine.cards.empty())
    throw Error("the binding {} needs a card, but {}", *foreign, machine.why_none);
}

}  // namespace

bool is_built_in(const std::string& backend) { return std::ranges::count(built_in_backends(), backend) != 0; }

bool is_built_in_binding(const std::string& binding) { return binding == "driver" || binding == "runtime"; }

bool needs_survey(const Options& options) {
  return (!only_host(options) && options.device != "cpu") || options.skip_without_gpu;
}

void refuse_bad_usage(const Options& options) {
  const Options built_in = for_built_in(options);
  refuse_what_cannot_apply(options, built_in);
  if (options.device == "cpu" && options.require_gpu && !only_host(options))
    throw Error("--require-gpu does not go with --device cpu");
  if (options.backends.empty() || !built_in.backends.empty()) refuse_bad_usage_of_built_in(built_in);
  for (const std::string& backend : options.backends) adapters::command_for(backend, "");
  for (const std::string& binding : options.bindings)
    adapters::command_for(binding, "", adapters::Role::Binding);
}

std::vector<Plan> plan_run(const Options& options, const cuda::Survey& machine, bool traces) {
  refuse_bad_usage(options);
  const Options built_in = for_built_in(options);
  const bool any_adapter = built_in.backends.size() != options.backends.size();
  std::vector<Plan> plans;
  if (!any_adapter || !built_in.backends.empty()) {
    BindingPlanner planner(options, traces);
    for (const cuda::Target& target : plan_targets(built_in, machine))
      plans.push_back(!target.card || is_built_in_binding(target.binding) ? plan_of(target)
                                                                          : planner.plan(target));
  }
  refuse_bindings_without_a_card(options, machine);
  for (const std::string& backend : options.backends) {
    if (!is_built_in(backend)) add_adapter(plans, backend, options, machine, traces);
  }
  // Dozens of a driver's releases know the same CUDA, and cards under two of them are no siblings.
  const std::string release = kernel_module_version();
  for (Plan& plan : plans) {
    if (plan.facts.gpu && !release.empty()) plan.versions.push_back({"kernel module", release});
    if (!options.dialect.empty()) plan.dialect = chosen_file("dialects", options.dialect);
    if (!options.expect.empty())
      plan.expectations = options.expect == "none" ? "" : chosen_file("expectations", options.expect);
  }
  return plans;
}

}  // namespace lockstep
