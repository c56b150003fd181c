#include "backends/adapters/adapter_backend.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "backends/adapters/placement.hpp"
#include "base/error.hpp"

namespace lockstep::adapters {
namespace {

using enum NoResult::Kind;

// A library keeps all that it has compiled, so a process is replaced after this many programs.
constexpr std::size_t kMostPrograms = 8192;

// The backend whose process this thread started last.
thread_local AdapterBackend* at_the_card = nullptr;

class HostResults final : public Results {
 public:
  void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) override {
    std::memcpy(into.data(), &buffers.at(output).at(offset), into.size());
  }

  [[nodiscard]] std::optional<InputChange> changed_input() const override { return change; }

  std::vector<Bytes> buffers;
  std::optional<InputChange> change;
};

std::vector<Response::Output> outputs_asked_by(const Run& run) {
  std::vector<Response::Output> asked;
  for (std::size_t o = 0; o < run.outputs.size(); ++o) {
    const Output& output = run.program.outputs[o];
    if (!run.outputs[o].lies_in)
      asked.push_back({name_of(output.type()), run.outputs[o].length * output.components.size()});
  }
  return asked;
}

void require_as_asked(const Response& answer, const std::vector<Response::Output>& outputs) {
  const auto wrong = [](std::string_view what, const auto& given, const auto& asked) {
    return NoResult(Failed,
                    fmt::format("the adapter answered with the wrong {}: {}, not {}", what, given, asked));
  };
  if (answer.outputs.size() != outputs.size())
    throw wrong("number of outputs", answer.outputs.size(), outputs.size());
  for (std::size_t o = 0; o < outputs.size(); ++o) {
    const auto& [type, count] = answer.outputs[o];
    if (type != outputs[o].type) throw wrong("type", type, outputs[o].type);
    if (count != outputs[o].count) throw wrong("size", fmt::format("{} elements", count), outputs[o].count);
  }
}

// Puts a run's arrays in the memory file, and gives all of that.
std::span<std::byte> load(Connection& connection, Run& run, const Launch& launch) {
  const std::span<std::byte> memory = connection.memory().reserve(run.size);
  run.size = memory.size();
  fill(memory, run, launch);
  return memory;
}

}  // namespace

// The output of a huge run, which stays with the adapter. It has no guards there.
class AdapterBackend::KeptResults final : public Results {
 public:
  KeptResults(AdapterBackend& owner, const Run& run, const Launch& launch, std::optional<InputChange> change)
      : owner_(owner),
        type_(run.program.outputs[0].type()),
        length_(run.outputs[0].length),
        first_place_(launch.outputs[0].offset),
        poison_(launch.buffer_of(launch.outputs[0]).poison),
        change_(change) {}

  void read(std::size_t /*output*/, std::uint64_t offset, std::span<std::byte> into) override {
    const std::uint64_t size = size_of(type_);
    const std::uint64_t first = (offset / size) - first_place_;
    if (first >= length_) {
      std::ranges::fill(into, poison_);
      return;
    }
    const std::span<std::byte> memory = owner_.connection().memory().reserve(into.size());
    std::ranges::fill(memory.first(into.size()), poison_);
    const std::uint64_t count = into.size() / size;
    owner_.ask(encode_read(++owner_.runs_, first, count, memory.size()), {{name_of(type_), count}});
    std::memcpy(into.data(), memory.data(), into.size());
  }

  [[nodiscard]] std::optional<InputChange> changed_input() const override { return change_; }

 private:
  AdapterBackend& owner_;
  Type type_;
  std::uint64_t length_;
  std::uint64_t first_place_;
  std::byte poison_;
  std::optional<InputChange> change_;
};

AdapterBackend::AdapterBackend(const Target& target, Seconds timeout, std::function<void()> alive)
    : target_(target), timeout_(timeout), alive_(std::move(alive)) {}

AdapterBackend::~AdapterBackend() { hang_up(); }

void AdapterBackend::hang_up() {
  if (at_the_card == this) at_the_card = nullptr;
  // Time to write its caches or its coverage, but not to take a large library apart.
  try {
    if (connection_) connection_->hang_up(Seconds(0.5));
  } catch (const Interrupted&) {
    connection_->stop();
  }
  connection_.reset();
}

void AdapterBackend::require(const Program& program) {
  if (const std::string lack = target_.ready.lack_for(program); !lack.empty())
    throw NoResult(Unsupported, lack);
}

Connection& AdapterBackend::connection() {
  if (connection_) return *connection_;
  const Ready& now = connection_.emplace(target_.command, timeout_).ready();
  const Ready& before = target_.ready;
  at_the_card = this;
  // Or else a library that could no longer reach the card would pass on the CPU, in the card's name.
  if (std::tie(now.name, now.version, now.gpu) != std::tie(before.name, before.version, before.gpu))
    throw Error("the adapter changed its name, its version or its device during the run");
  alive_();
  return *connection_;
}

void AdapterBackend::ask(const std::string& line, const std::vector<Response::Output>& outputs) {
  Response answer;
  try {
    answer = connection_->ask(line, runs_);
  } catch (const NoResult&) {
    connection_.reset();
    alive_();
    throw;
  }
  has_answered_ = true;
  alive_();
  if (answer.kind == Response::Kind::Done) {
    require_as_asked(answer, outputs);
    return;
  }
  if (answer.fatal) connection_.reset();
  if (answer.kind == Response::Kind::Skipped) throw NoResult(Skipped, answer.message);
  throw NoResult(answer.kind == Response::Kind::Error ? Failed : Unsupported, answer.message);
}

std::unique_ptr<Results> AdapterBackend::run(const Program& program, const Launch& launch) {
  require(program);
  Run run = place(program, launch, target_.ready);
  if (program_numbers_.size() >= kMostPrograms) {
    connection_.reset();
    program_numbers_.clear();
  }
  run.id = ++runs_;
  run.program_number = program_numbers_.emplace(program_key(run), program_numbers_.size()).first->second;
  const std::span<std::byte> memory = load(connection(), run, launch);
  const std::span<const std::byte> inputs = inputs_in(memory, run);
  const Bytes sent(inputs.begin(), inputs.end());
  ask(encode(run), outputs_asked_by(run));
  const std::optional<InputChange> change = changed_input(memory, sent, run);
  if (run.is_huge) return std::make_unique<KeptResults>(*this, run, launch, change);
  auto results = std::make_unique<HostResults>();
  results->change = change;
  for (std::size_t o = 0; o < program.outputs.size(); ++o)
    results->buffers.push_back(collect(memory, run, launch, o));
  return results;
}

Standalone write_standalone(const Target& target, Seconds timeout, const Program& program,
                            const Launch& launch, const ReproducerSpec& spec) {
  if (const std::string lack = target.ready.lack_of("reproduce"); !lack.empty())
    throw NoResult(Unsupported, lack);
  Run run = place(program, launch, target.ready);
  if (target.is_alone && at_the_card != nullptr) at_the_card->hang_up();
  Connection connection(target.command, timeout);
  load(connection, run, launch);
  const Response answer = connection.ask(encode_reproduce(run, spec), run.id, Asked::Standalone);
  if (answer.kind != Response::Kind::Done) throw NoResult(Unsupported, answer.message);
  return answer.standalone;
}

}  // namespace lockstep::adapters
