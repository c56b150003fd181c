#include "suites/tests/model_backend.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/error.hpp"
#include "engine/check/run_case.hpp"
#include "oracles/vector/block_digest.hpp"
#include "program/text.hpp"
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

// The first byte of value number `i`. A mipmap's go on beyond its view.
std::uint64_t place_of(const TensorView& view, std::uint64_t components, Type type, std::uint64_t i) {
  const std::uint64_t place = view.is_dense() ? view.offset + (i / components) : view.place(i / components);
  return ((place * components) + (i % components)) * size_of(type);
}

Column column_of(const Program& program, std::size_t n, const Launch& launch) {
  const Input& input = program.inputs[n];
  if (!input.is_in_memory())
    return input.form == Form::Scalar || input.form == Form::Generated ? Column{launch.scalars[n]} : Column();
  const TensorView& view = launch.inputs[n];
  const Buffer& buffer = launch.buffer_of(view);
  const bool has_levels = input.texture.memory == TextureMemory::Mipmapped;
  Column column((has_levels ? start_of_level(view.shape, launch.texture.levels) : view.count()) *
                input.components);
  for (std::uint64_t i = 0; i < column.size(); ++i) {
    std::uint64_t at = place_of(view, input.components, input.type, i);
    if (buffer.period != 0)
      at = (i + 1 == column.size() ? buffer.period : i % buffer.period) * size_of(input.type);
    std::memcpy(&column[i], &buffer.bytes.at(at), size_of(input.type));
  }
  return column;
}

}  // namespace

std::unique_ptr<Results> ModelBackend::run(const Program& program, const Launch& launch) {
  programs_run.insert(to_text(program));
  Run run{{program, {}, launch.inputs, launch.outputs, launch.texture}, launch};
  for (std::size_t n = 0; n < program.inputs.size(); ++n) run.inputs.push_back(column_of(program, n, launch));
  run.outputs = answer(run, {}).right_values();
  if (change_values) change_values(run);

  std::vector<Bytes> buffers;
  for (const TensorView& view : launch.outputs) {
    Bytes& buffer = buffers.emplace_back(launch.buffer_of(view).bytes);
    buffer.resize(launch.buffer_of(view).size, launch.buffer_of(view).poison);
    for (std::size_t o = 0; o < program.outputs.size(); ++o) {
      const Output& output = program.outputs[o];
      for (std::uint64_t i = 0; i < run.outputs[o].size() && launch.outputs[o].buffer == view.buffer; ++i)
        std::memcpy(&buffer.at(place_of(launch.outputs[o], output.components.size(), output.type(), i)),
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
  static const CaseSources none;
  static const std::vector<Case> cases = all_cases(none);
  return cases;
}

}  // namespace lockstep
