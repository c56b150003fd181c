#include "suites/tests/model_backend.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "oracles/vector/block_digest.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

class Buffers final : public Results {
 public:
  Buffers(std::vector<Bytes> buffers, bool digests_work)
      : digests_work_(digests_work), buffers_(std::move(buffers)) {}

  void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) override {
    std::memcpy(into.data(), &buffers_.at(output).at(offset), into.size());
  }

  std::vector<BlockDigest> digest(std::size_t output, std::uint64_t offset, std::uint64_t size,
                                  std::uint64_t count) override {
    std::vector<BlockDigest> digests(count);
    for (std::uint64_t i = 0; i < count && digests_work_; ++i)
      digests[i] = block_digest(std::span(buffers_.at(output)).subspan(offset + (i * size), size));
    return digests;
  }

 private:
  bool digests_work_;
  std::vector<Bytes> buffers_;
};

// The first byte of value number `i`.
std::uint64_t place_of(const View& view, const Shape& shape, std::uint64_t components, Type type,
                       std::uint64_t i) {
  return ((view.place(shape, i / components) * components) + (i % components)) * size_of(type);
}

Column column_of(const Input& input, const Argument& argument, const Launch& launch) {
  if (argument.bytes.empty()) return {};
  if (!input.is_in_memory()) {
    Column one(1);
    std::memcpy(one.data(), argument.bytes.data(), argument.bytes.size());
    return one;
  }
  const Shape shape =
      input.form == Form::Table ? Shape{launch.table.start_of_level(launch.table.levels)} : launch.shape;
  Column column(element_count(shape) * input.components);
  for (std::uint64_t i = 0; i < column.size(); ++i) {
    std::uint64_t at = place_of(argument.view, shape, input.components, input.type, i);
    if (argument.period != 0)
      at = (i + 1 == column.size() ? argument.period : i % argument.period) * size_of(input.type);
    std::memcpy(&column[i], &argument.bytes.at(at), size_of(input.type));
  }
  return column;
}

}  // namespace

std::unique_ptr<Results> ModelBackend::run(const Program& program, const Launch& launch) {
  programs_run.insert(key_of(program));
  Run run{program, launch};
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    run.inputs.push_back(column_of(program.inputs[n], launch.arguments[n], launch));
  }
  run.outputs = answer({program, launch.shape, run.inputs, launch.table}, {}).outputs;
  if (change_values) change_values(run);

  const Shape shape = result_shape(program, launch.shape, launch.table);
  std::vector<Bytes> buffers;
  for (std::size_t o = 0; o < program.outputs.size(); ++o) {
    const Destination& to = launch.destinations[o];
    const Output& output = program.outputs[o];
    Bytes& buffer = buffers.emplace_back(to.size, to.poison);
    for (std::uint64_t i = 0; i < run.outputs[o].size(); ++i) {
      std::memcpy(&buffer.at(place_of(to.view, shape, output.components.size(), output.type(), i)),
                  &run.outputs[o][i], size_of(output.type()));
    }
  }
  if (change_memory) change_memory(launch, buffers);
  return std::make_unique<Buffers>(std::move(buffers), digests_work);
}

CaseResult ModelBackend::result_of(const Case& subject, std::uint64_t seed) {
  return run_case(subject, {.backend = *this,
                            .dialect = dialect,
                            .seed = seed,
                            .threads = 2,
                            .folder = folder.path(),
                            .verdicts = &verdicts,
                            .known = known})
      .result;
}

CaseResult ModelBackend::result_of(const std::string& id, std::uint64_t seed) {
  const auto found = std::ranges::find(built_in_cases(), id, &Case::id);
  if (found == built_in_cases().end()) throw Error("there is no case {}", id);
  return result_of(*found, seed);
}

const std::vector<Case>& built_in_cases() {
  static const Materials none;
  static const std::vector<Case> cases = all_cases(none);
  return cases;
}

}  // namespace lockstep
