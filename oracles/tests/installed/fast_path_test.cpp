// The fast paths against MPFR, under each instruction set that this processor has. The bundle carries this
// program, so that it can run on a machine with others. LOCKSTEP_SAMPLES multiplies the number of inputs.

#include <cstring>
#include <map>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "base/digest.hpp"
#include "base/files.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "oracles/expressions/evaluate.hpp"
#include "oracles/floats/exact.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/floats/glance.hpp"
#include "oracles/judge/block_judge.hpp"
#include "oracles/vector/block_digest.hpp"
#include "program/generated.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using namespace lanes;

std::uint64_t samples() {
  return std::max(1UL, std::strtoul(environment("LOCKSTEP_SAMPLES").c_str(), nullptr, 10));
}

// Every operation at every type, on spread inputs.
std::vector<Program> all_programs() {
  std::vector<Program> programs;
  for (const Operation& operation : operations()) {
    for (const std::string& from : type_names()) {
      for (const std::string& to : type_names()) {
        const Type type = *find_type(from);
        const bool converts = operation.signature == Signature::Conversion;
        if (converts ? !operation.converts(type, *find_type(to)) : !operation.serves(type) || from != to)
          continue;
        Program& program = programs.emplace_back();
        std::vector<Expr> leaves;
        for (const Type operand : operand_types(operation, type)) {
          leaves.push_back(program.add({.name = "x",
                                        .type = operand,
                                        .form = Form::Generated,
                                        .value = leaves.size() << 40U,
                                        .map = Map::Spread}));
        }
        program.outputs = {
            {"out",
             {converts ? convert(*find_type(to), leaves[0], operation.name) : call(operation.name, leaves)}}};
      }
    }
  }
  return programs;
}

const Expr& node_of(const Program& program) { return program.outputs[0].components[0]; }

std::string name_of(const Program& program) {
  const Expr& node = node_of(program);
  return fmt::format("{} from {} to {} with {}", node.operation->name, name_of(operand_type(node)),
                     name_of(node.type), name_of(current_isa()));
}

Column specials(Type type) {
  if (!is_float(type)) return {0, 1, smallest_of(type), largest_of(type), mask_of(type)};
  Column values{1, format_of(type).largest, format_of(type).nan};
  for (const double x : {0.0, 0.5, 1.0, 2.0, 3.0, kInfinity}) values.push_back(round_to(type, x));
  for (const Bits value : Column(values)) values.push_back(value ^ format_of(type).sign);
  return values;
}

// Two tiles of crossed special values, then spread ones, then runs of neighbours as a sweep meets them.
Bits operand_at(const Program& program, std::size_t n, std::uint64_t i, const Column& special) {
  const Input& input = program.inputs[n];
  if (i < 2 * kTile) return special[(i / std::array{1, 18, 7}.at(n)) % special.size()];
  if (i / kTile % 4 != 3 || n > 0) return generated_value(input, i);
  return (random_bits(1, i / kTile) + (i % kTile)) & mask_of(input.type);
}

class FastPath : public testing::Test {
 protected:
  void TearDown() override { use_isa(available_isas().back()); }
};

// Returns whether the estimate decided it.
bool agrees(const Program& program, const Estimator& fast, const Estimate& estimate, std::size_t i,
            const ExactAnswer& exact, const std::array<Bits, 3>& operands) {
  const Type type = node_of(program).type;
  if (is_float(type) && estimate.key[i] == kUnsure) return false;
  const auto where = [&] { return fmt::format("{} at {:#x}", name_of(program), fmt::join(operands, ", ")); };
  const Bits bits = is_float(type) ? round_to(type, real(estimate.key[i])) : estimate.key[i];
  EXPECT_TRUE(same_value(type, bits, exact.answer.bits))
      << where() << fmt::format(" gives {:#x}, not {:#x}", bits, exact.answer.bits);
  EXPECT_EQ(estimate.conditions[i], exact.answer.conditions) << where();
  if (!fast.is_approximate() || !is_finite(real(estimate.key[i]))) return true;
  const double value = decode(type, exact.answer.bits) + (exact.offset * ulp_of(type, exact.answer.bits));
  // With room to spare, since this is a sample.
  EXPECT_LE(size(estimate.value[i] - value), std::max(size(value) * kFormulaError / 4, 0x1p-170)) << where();
  return true;
}

// Returns how many estimates were undecided, under all instruction sets together.
std::uint64_t check_tile(const Program& program, const Estimator& fast, std::uint64_t first) {
  std::array<Words, 3> tiles{};
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    const Column special = specials(program.inputs[n].type);
    for (std::size_t i = 0; i < kTile; ++i) tiles.at(n)[i] = operand_at(program, n, first + i, special);
  }
  const auto row = [&](std::size_t i) { return std::array{tiles[0][i], tiles[1][i], tiles[2][i]}; };
  const ExactOracle oracle(fast.variant());
  std::vector<ExactAnswer> answers;
  for (std::size_t i = 0; i < kTile; ++i) answers.push_back(oracle.answer(row(i)));
  std::uint64_t undecided = 0;
  for (const Isa isa : available_isas()) {
    use_isa(isa);
    Estimate estimate;
    fast.estimate({tiles[0].data(), tiles[1].data(), tiles[2].data()}, estimate, true);
    for (std::size_t i = 0; i < kTile; ++i)
      undecided += agrees(program, fast, estimate, i, answers[i], row(i)) ? 0 : 1;
  }
  return undecided;
}

TEST_F(FastPath, DecidesNearlyAllAndAsMpfrDoes) {
  unsigned checked = 0;
  for (const Program& program : all_programs()) {
    const Expr& node = node_of(program);
    if (!is_float(node.type) && !is_float(operand_type(node))) continue;
    const std::optional<Estimator> fast = Estimator::find({*node.operation, operand_type(node), node.type});
    if (!fast) continue;
    const std::uint64_t count = 12 * kTile * samples();
    std::uint64_t undecided = 0;
    for (std::uint64_t first = 0; first < count && !HasFailure(); first += kTile)
      undecided += check_tile(program, *fast, first);
    EXPECT_LT(undecided, count * available_isas().size() / 20) << name_of(program);
    ++checked;
  }
  EXPECT_GT(checked, 300);
}

// The right results, or some steps off, negated, zero, infinite or anything.
Column spoiled(const Column& right, Type type, std::uint64_t stream) {
  Column results = right;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Bits choice = random_bits(stream, i);
    const Bits sign = Bits{1} << (width_of(type) - 1);
    const Bits near = results[i] + ((choice >> 8U) % 15) - 7;
    const Bits further = results[i] + ((choice >> 32U) % (Bits{1} << ((choice >> 16U) % 20)));
    const Bits infinite =
        is_float(type) ? (results[i] & sign) | (format_of(type).largest + (choice >> 63U)) : 1;
    results[i] = std::array{results[i],        results[i],        near,     near,        near, further,
                            results[i] ^ sign, results[i] & sign, infinite, choice >> 4U}
                     .at(choice % 10) &
                 mask_of(type);
  }
  return results;
}

// A tile with one wrong result tests the first sieve, which a tile full of them would never meet.
void expect_the_same_verdict(const Program& program, const Dialect& dialect, std::uint64_t first) {
  constexpr std::uint64_t kCount = 5 * kTile;
  const Type type = node_of(program).type;
  const Expected expected = evaluate(program, std::vector(program.inputs.size(), Column{first}), kCount,
                                     dialect, {.by_mpfr = true});
  Column results = spoiled(expected.outputs[0].right, type, first);
  for (std::size_t i = 0; i < kCount - kTile; ++i) {
    if (i < kTile || i % kTile != 9) results[i] = expected.outputs[0].right[i];
  }
  const Verdict right = judge(expected, {results});
  Bytes bytes(kCount * size_of(type));
  for (std::size_t i = 0; i < kCount; ++i) std::memcpy(&bytes[i * size_of(type)], &results[i], size_of(type));

  for (const Isa isa : available_isas()) {
    use_isa(isa);
    SCOPED_TRACE(fmt::format("{} under {} from index {}", name_of(program), dialect.name, first));
    const BlockVerdict got = BlockJudge(program, dialect).judge(first, bytes, results[kTile + 7]);
    EXPECT_EQ(std::tie(got.tally.judged, got.tally.allowed, got.tally.unjudged, got.tally.mismatched,
                       got.tally.by_class),
              std::tie(right.tally.judged, right.tally.allowed, right.tally.unjudged, right.tally.mismatched,
                       right.tally.by_class));
    EXPECT_NEAR(got.worst.ulp, right.worst.ulp, 0.01 + (size(right.worst.ulp) * 1e-9));
    EXPECT_NE(got.like_poison, 0);
    if (right.mismatches.empty()) continue;
    EXPECT_EQ(got.wrong_index, first + right.mismatches[0].element);
    EXPECT_EQ(got.wrong_value, right.mismatches[0].actual);
  }
}

// As a sweep has it: slices of the index where they fit, and else runs.
Program as_swept(Program program) {
  const bool fit = program.inputs.size() * size_of(program.inputs.back().type) <= 4;
  unsigned shift = 0;
  for (Input& input : program.inputs) {
    if (fit) input.value = shift;
    if (fit || shift != 0) input.map = fit ? Map::Slice : Map::Runs;
    shift += width_of(input.type);
  }
  return program;
}

TEST_F(FastPath, GivesABlockTheVerdictThatMpfrDoes) {
  unsigned checked = 0;
  for (const char* file : {"cuda.toml", "cuda-fast_math.toml", "torch-compile.toml", "numba.toml"}) {
    const Dialect dialect = read_dialect(installation_root() / "share/lockstep/fixtures/dialects" / file);
    for (const Program& program : all_programs()) {
      const Expr& node = node_of(program);
      if (!has_fast_path(*node.operation, operand_type(node), node.type)) continue;
      // The libraries' dialects are here for the rules that CUDA's lack.
      const Promise promise = dialect.promise(*node.operation, operand_type(node), node.type);
      if (!dialect.name.starts_with("CUDA") && promise.computed.empty() && promise.conditional_bounds.empty())
        continue;
      for (std::uint64_t round = 0; round < samples() && !HasFailure(); ++round) {
        const std::uint64_t first =
            (random_bits(hash64(to_text(program) + file), round) >> 32U) / kTile * kTile;
        expect_the_same_verdict(program, dialect, first);
        if (size_of(operand_type(node)) <= 4) expect_the_same_verdict(as_swept(program), dialect, first);
        ++checked;
      }
    }
  }
  EXPECT_GT(checked, 600);
}

TEST_F(FastPath, AGlanceCountsTheFinerStepsBelowAPowerOfTwo) {
  Doubles values;
  values.fill(1 + (0.6 * 0x1p-23));
  for (const Isa isa : available_isas()) {
    use_isa(isa);
    // The right result is one step above 1. The second is 2.1 ULP from the value, but four steps from that.
    for (const auto& [result, passes] : {std::pair{0x1.fffffep-1F, true}, {0x1.fffffap-1F, false}}) {
      const std::vector<float> results(kTile, result);
      EXPECT_EQ(glance_at_approximate(values, std::as_bytes(std::span(results)).data(), 0, 2.49), passes);
    }
  }
}

TEST_F(FastPath, ADigestDependsOnEveryBitAndItsPlace) {
  Bytes bytes(200);
  std::map<BlockDigest, int> seen{{block_digest(bytes), 1}};
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    bytes[bit / 8] = std::byte{1} << (bit % 8);
    for (const Isa isa : available_isas()) {
      use_isa(isa);
      ++seen[block_digest(bytes)];
    }
    bytes[bit / 8] = {};
  }
  EXPECT_EQ(seen.size(), (8 * bytes.size()) + 1);
}

// So that a path that did not run shows as skipped.
TEST(InstructionSets, AllThreeWereTested) {
  if (available_isas().size() < 3)
    GTEST_SKIP() << "this processor goes only as far as " << name_of(available_isas().back());
  EXPECT_EQ(current_isa(), Isa::Avx512);
}

}  // namespace
}  // namespace lockstep
