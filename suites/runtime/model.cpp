// A RapidCheck state machine: allocations, copies, fills and releases in any order, against a model.

#include <algorithm>

#include <rapidcheck.h>
#include <rapidcheck/state.h>

#include "suites/runtime/session.hpp"

namespace lockstep::runtime {
namespace {

constexpr int kSequences = 12;
constexpr int kShrinkAttempts = 300;

// What each live buffer holds.
using Model = std::vector<Bytes>;

struct Machine {
  Session& session;
  std::vector<Handle> buffers;
  std::string history;
};

// The binding and the model disagree. The message says how.
struct Divergence : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Its numbers are taken modulo what there is, so that it stays valid when steps before it are shrunk away.
class Step final : public rc::state::Command<Model, Machine> {
 public:
  enum class Kind : std::uint8_t { Allocate, Upload, Fill, Copy, Release };
  using Numbers = std::array<std::uint64_t, 5>;

  Step(Kind kind, const Numbers& numbers) : kind_(kind), numbers_(numbers) {}

  void checkPreconditions(const Model& model) const override {
    RC_PRE(kind_ == Kind::Allocate ||
           (!model.empty() && (kind_ != Kind::Copy || source(model) != target(model))));
  }

  void apply(Model& model) const override {
    if (kind_ == Kind::Allocate) {
      model.push_back(bytes_from(numbers_[0], 1 + numbers_[2]));
    } else if (kind_ == Kind::Release) {
      model.erase(model.begin() + static_cast<std::ptrdiff_t>(target(model)));
    } else {
      std::ranges::copy(payload(model), &model[target(model)][offset(model)]);
    }
  }

  void run(const Model& before, Machine& machine) const override {
    const Model after = nextState(before);
    const Code code = kind_ == Kind::Allocate ? allocate(after.back(), machine) : change(before, machine);
    if (code == cuda::kNotSupported || code == cuda::kOutOfMemory)
      machine.session.require_success(code, "a step");
    if (code != kSuccess) throw Divergence(machine.session.describe(code));
    for (std::size_t n = 0; n < after.size(); ++n) {
      Bytes got(after[n].size());
      const Code read = machine.session.binding->download(got, machine.buffers[n]);
      const std::string wrong =
          read == kSuccess ? difference_between(got, after[n]) : machine.session.describe(read);
      if (!wrong.empty()) throw Divergence(fmt::format("on reading buffer {}, {}", n, wrong));
    }
  }

 private:
  [[nodiscard]] std::size_t target(const Model& model) const { return numbers_[0] % model.size(); }
  [[nodiscard]] std::size_t source(const Model& model) const { return numbers_[3] % model.size(); }
  [[nodiscard]] std::size_t offset(const Model& model) const {
    return numbers_[1] % model[target(model)].size();
  }
  [[nodiscard]] std::size_t source_offset(const Model& model) const {
    return numbers_[4] % model[source(model)].size();
  }

  [[nodiscard]] Bytes payload(const Model& model) const {
    const std::size_t size = 1 + (numbers_[2] % (model[target(model)].size() - offset(model)));
    if (kind_ == Kind::Upload) return bytes_from(numbers_[3], size);
    Bytes bytes(size, static_cast<std::byte>(numbers_[3]));
    if (kind_ == Kind::Fill) return bytes;
    const std::span<const std::byte> rest = std::span(model[source(model)]).subspan(source_offset(model));
    bytes.assign(rest.begin(), rest.end());
    bytes.resize(std::min(size, rest.size()));
    return bytes;
  }

  static Code allocate(const Bytes& contents, Machine& machine) {
    machine.history += fmt::format("allocate {} bytes and set them; ", contents.size());
    Handle address = 0;
    const Code code = machine.session.binding->allocate(contents.size(), address);
    if (code != kSuccess) return code;
    machine.buffers.push_back(address);
    return machine.session.binding->upload(address, contents);
  }

  Code change(const Model& model, Machine& machine) const {
    cuda::Binding& binding = *machine.session.binding;
    const Handle buffer = machine.buffers[target(model)];
    if (kind_ == Kind::Release) {
      machine.history += fmt::format("release buffer {}; ", target(model));
      std::erase(machine.buffers, buffer);
      return binding.release(buffer);
    }
    const Bytes bytes = payload(model);
    const char* verb = std::array{"", "upload", "fill", "copy"}.at(static_cast<std::size_t>(kind_));
    machine.history +=
        fmt::format("{} {} bytes at {} in buffer {}; ", verb, bytes.size(), offset(model), target(model));
    const Handle to = buffer + offset(model);
    if (kind_ == Kind::Upload) return binding.upload(to, bytes);
    if (kind_ == Kind::Fill) return binding.fill(to, bytes[0], bytes.size());
    return binding.copy(to, machine.buffers[source(model)] + source_offset(model), bytes.size());
  }

  Kind kind_;
  Numbers numbers_;
};

using Steps = rc::state::Commands<Step::CommandType>;

// Cases run on several threads, which rules out the generators that keep their state in globals.
rc::Gen<Steps> any_steps(const bindings::Caller& caller) {
  using enum Step::Kind;
  std::vector kinds{Allocate, Allocate, Upload, Release};
  if (caller.has("fill")) kinds.push_back(Fill);
  if (caller.has("copy")) kinds.insert(kinds.end(), {Copy, Copy});
  const auto step = [](Step::Kind kind, const Step::Numbers& numbers) {
    return std::shared_ptr<const Step::CommandType>(std::make_shared<Step>(kind, numbers));
  };
  const auto numbers = rc::gen::container<Step::Numbers>(rc::gen::inRange<std::uint64_t>(0, 20'000));
  auto any_step = rc::gen::apply(step, rc::gen::elementOf(kinds), numbers);
  return rc::state::gen::commands(Model(), [any_step](const Model&) { return any_step; });
}

// What goes wrong, or nothing.
std::string try_steps(Session& session, const Steps& steps) {
  Machine machine{session};
  std::string wrong;
  try {
    rc::state::runAll(steps, Model(), machine);
  } catch (const Divergence& parting) {
    wrong = fmt::format("memory parted from its model\n{}then {}", machine.history, parting.what());
  }
  for (const Handle buffer : machine.buffers) static_cast<void>(session.binding->release(buffer));
  return wrong;
}

void against_a_model(Check& check) {
  Session session = Session::with_context(check, {"allocate", "release", "upload", "download"});
  // Or else the driver would unmap its pool with each last buffer, and take most of the time.
  static_cast<void>(session.allocate(1));
  for (int n = 1; n <= kSequences; ++n) {
    const rc::Shrinkable<Steps> drawn = any_steps(*session.caller)(rc::Random(check.random()), 8 * n);
    if (drawn.value().empty()) continue;
    std::string wrong = try_steps(session, drawn.value());
    int attempts = 0;
    const auto still_fails = [&](const Steps& fewer) {
      const std::string again = ++attempts > kShrinkAttempts ? "" : try_steps(session, fewer);
      if (!again.empty()) wrong = again;
      return !again.empty();
    };
    if (!wrong.empty()) rc::shrinkable::findLocalMin(drawn, still_fails);
    if (!check.expect_true(wrong.empty(), wrong)) return;
  }
}

}  // namespace

std::vector<Scenario> model_scenarios() { return {{"memory/u8/model", against_a_model}}; }

}  // namespace lockstep::runtime
