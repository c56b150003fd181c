// A shuffle, a vote or a reduction in a warp takes the lanes of its mask, and no others.

#include <array>

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/programs.hpp"
#include "engine/inputs/terms.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

constexpr std::uint64_t kWarps = 41;
constexpr std::uint64_t kLanesOfTheLast = 19;

enum class Masks : std::uint8_t { Full, Partial, Split };

// With `Split`, the lanes outside a mask form a second group, which takes the same instruction.
Column masks_for(Masks kind, std::uint64_t stream) {
  constexpr std::array<Bits, 8> kChosen{1,          0x80000000, 0xffff,     0xffff0000,
                                        0x55555555, 0xfffffffe, 0x7fffffff, 0x00ff00ff};
  Column masks;
  for (std::uint64_t warp = 0; warp < kWarps; ++warp) {
    const auto lanes =
        static_cast<unsigned>(kind != Masks::Full && warp + 1 == kWarps ? kLanesOfTheLast : kWarpSize);
    const Bits some =
        warp < kChosen.size() ? kChosen.at(warp) : random_bits(stream, warp) | random_bits(~stream, warp);
    const Bits mask = kind == Masks::Full ? ~Bits{0} : some;
    for (unsigned lane = 0; lane < lanes; ++lane)
      masks.push_back((kind == Masks::Split && (mask >> lane & 1U) == 0 ? ~mask : mask) & low_bits(lanes));
  }
  return masks;
}

// Each warp gets values of its own. Those to be matched often repeat.
Column values_for(const Operation& operation, Type type, std::uint64_t count, std::uint64_t stream) {
  Column values;
  for (std::uint64_t warp = 0; warp < kWarps; ++warp) {
    const std::uint64_t own = stream + (warp << 32U);
    const bool scatters_bits = type == Type::Bool && operation.combines.empty();
    const Column terms = (scatters_bits ? wild_terms : tame_terms)(operation.combines, type, kWarpSize, own);
    for (unsigned lane = 0; lane < kWarpSize; ++lane)
      values.push_back(terms[operation.name == "match_any" ? random_bits(~own, lane) % 5 : lane]);
  }
  values.resize(count);
  return values;
}

void in_warps(Check& check, const Program& program, Masks kind) {
  const Operation& operation = *program.statements[0].operation;
  const Column masks = masks_for(kind, check.random());
  std::vector inputs{values_for(operation, program.inputs[0].type, masks.size(), check.random()), masks};
  if (!is_shuffle(operation)) {
    check.expect(dense_trial(program, {masks.size()}, inputs));
    return;
  }
  inputs.resize(4);
  for (const Bits width : {32, 16, 8, 2, 1}) {
    // Only a plain shuffle names a lane of its own in each thread.
    const std::uint64_t stream = check.random();
    inputs[2].clear();
    for (std::uint64_t i = 0; i < masks.size(); ++i)
      inputs[2].push_back(random_bits(stream, operation.name == "shfl" ? i : i / kWarpSize) %
                          std::min(2 * width, Bits{32}));
    inputs[3] = {width};
    check.expect(dense_trial(program, {masks.size()}, inputs));
  }
}

}  // namespace

void add_warp_cases(std::vector<Case>& cases, const Operation& operation, Type type) {
  const bool shuffles = is_shuffle(operation);
  std::vector<Input> inputs{{"a", type}, {"mask", Type::U32}};
  if (shuffles) inputs.insert(inputs.end(), {{"lane", Type::I32}, {"width", Type::I32, Form::Scalar}});
  const Program program =
      program_of(fmt::format("{}(a, mask{})", operation.name, shuffles ? ", lane, width" : ""), inputs);
  const bool is_narrow_reduction = operation.name.starts_with("warp_") && size_of(type) < 4;
  for (const auto& [name, kind] :
       {std::pair{"full", Masks::Full}, {"partial", Masks::Partial}, {"split", Masks::Split}}) {
    cases.push_back(case_of(
        fmt::format("reduce/{}/{}/{}", operation.name, name_of(type), name), program,
        [masks = kind](Check& check, const Program& chosen) { in_warps(check, chosen, masks); },
        is_narrow_reduction ? Tier::Nightly : Tier::Quick));
  }
}

}  // namespace lockstep
