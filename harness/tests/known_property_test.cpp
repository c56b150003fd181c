// A faulty backend is recorded. It must then be green under any other seed, and red once anything about its
// fault has changed.

#include <algorithm>

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/trial/trees.hpp"
#include "harness/tests/recording.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep {
namespace {

using Ran = ModelBackend::Run;

constexpr unsigned kTriesForABackend = 25;

struct Dice {
  std::uint64_t stream;
  std::uint64_t thrown = 0;

  std::uint64_t below(std::uint64_t limit) { return random_bits(stream, thrown++) % limit; }

  template <class Thing>
  Thing one_of(std::initializer_list<Thing> things) {
    return things.begin()[below(things.size())];
  }
};

// Results of one operation are off by some steps, where its first operand meets a condition.
struct Fault {
  std::string operation;
  std::string beneath;  // if the fault needs that operation as an operand
  Type type = Type::I32;
  Bits steps = 1;
  double above = -HUGE_VAL;  // the operand or, under a root, the length
  Bits modulus = 1;  // the operand's bits or, under a root, the result's, leave a remainder below `residues`
  Bits residues = 1;
  std::string also;  // another operation that has it, wherever an operation is its operand

  [[nodiscard]] bool strikes(double size, Bits bits) const {
    return size > above && bits % modulus < residues;
  }

  [[nodiscard]] Bits spoiled(Bits bits) const {
    if (!is_float(type)) return (bits + steps) & mask_of(type);
    const Format& format = format_of(type);
    return (bits & (format.sign - 1)) + steps <= format.largest ? bits + steps : bits;
  }

  [[nodiscard]] bool is_at(const Expr& node) const {
    const auto is_beneath = [&](const Expr& one) {
      return one.operation != nullptr && (node.operation->name == also || one.operation->name == beneath);
    };
    if (node.type != type || (node.operation->name != operation && node.operation->name != also))
      return false;
    return (beneath.empty() && node.operation->name == operation) ||
           std::ranges::any_of(node.operands, is_beneath);
  }

  [[nodiscard]] Column values(const Trial& trial, const Expr& node) const {
    bool is_touched = false;
    for_each_node(node, [&](const Expr& one) { is_touched |= one.operation != nullptr && is_at(one); });
    if (!is_touched) return values_of({&node}, trial)[0];
    std::map<const Expr*, Column> operands;
    for (const Expr& operand : node.operands) operands[&operand] = values(trial, operand);
    const Trial alone = with_tree(trial, node, operands);
    Column column = values_of({&tree_of(alone.program)}, alone)[0];
    const Column& first = operands.at(node.operands.data());
    for (std::size_t i = 0; i < column.size() && is_at(node); ++i) {
      if (strikes(number_of(type, first[i]), first[i])) column[i] = spoiled(column[i]);
    }
    return column;
  }

  void operator()(Ran& run) const {
    const Expr& tree = tree_of(run.program);
    if (run.program.is_elementwise()) {
      run.outputs[0] = values(run, tree);
      return;
    }
    for (Bits& bits : run.outputs[0]) {
      if (strikes(static_cast<double>(run.inputs[0].size()), bits)) bits = spoiled(bits);
    }
  }
};

struct Scenario {
  Fault fault;
  std::vector<std::string> ids;  // the first has fixed inputs, unless it draws trees
  std::function<void(Fault&, Dice&)> widen;
};

Scenario element_wise(Dice& dice) {
  const Type type = dice.one_of({Type::I32, Type::U32, Type::I64, Type::F32, Type::F64});
  const char* operation =
      is_float(type) ? dice.one_of({"add", "mul", "neg", "abs"}) : dice.one_of({"xor", "or", "min", "not"});
  Fault fault{operation, "", type, dice.one_of<Bits>({1, 1, 3, 256})};
  if (dice.below(2) == 0) {
    fault.above = dice.one_of({2.0, 1000.0, 1e9});
  } else {
    fault.modulus = dice.one_of<Bits>({3, 17, 251});
  }
  const std::string subject =
      fmt::format("{}/{}/{}/", is_float(type) ? "float" : "integer", operation, name_of(type));
  return {
      fault, {subject + "edges", subject + "property", subject + "random"}, [](Fault& wider, Dice& again) {
        if (wider.modulus == 1) wider.above /= again.one_of({2.5, 100.0});
        if (wider.modulus != 1) ++wider.residues;
      }};
}

Scenario reduction(Dice& dice) {
  const Type type = dice.one_of({Type::U8, Type::U32, Type::F32});
  const char* operation = dice.one_of({"sum", "amax"});
  const Fault fault{operation, "", type, dice.one_of<Bits>({1, 2, 9}), dice.one_of({100.0, 1000.0, 4000.0})};
  return {fault,
          {fmt::format("reduce/{}/{}/whole", operation, name_of(type))},
          [](Fault& wider, Dice& again) { wider.above /= again.one_of({8.0, 50.0}); }};
}

// The fault is in one operation, or needs two.
Scenario trees(Dice& dice) {
  const Type type = dice.one_of({Type::U8, Type::U16, Type::U32});
  Fault fault{dice.one_of({"add", "sub", "mul"}), dice.one_of({"", "neg"}), type, dice.one_of<Bits>({1, 4})};
  fault.modulus = dice.one_of<Bits>({2, 5});
  return {fault, {fmt::format("fused/any/{}/trees", name_of(type))}, [](Fault& wider, Dice& again) {
            if (again.below(2) == 0) {
              ++wider.residues;
            } else {
              wider.also = wider.operation == "add" ? "sub" : "add";
            }
          }};
}

class Recorded : public Recording {
 public:
  // A tree that has the fault need not be drawn under the first seed.
  explicit Recorded(Scenario scenario) : Recording(scenario.ids), scenario_(std::move(scenario)) {
    for (std::uint64_t seed = 0; is_empty() && seed < 20; ++seed) record(scenario_.fault, seed);
  }

  // Changes one value, right or wrong, of the first launch that is not the witness's.
  std::string with_one_more_output(Dice& dice, std::uint64_t seed) {
    bool is_done = false;
    const auto fault = [&](Ran& run) {
      scenario_.fault(run);
      if (run.inputs[0].size() <= 16 || std::exchange(is_done, true)) return;
      Bits& bits = run.outputs[0][dice.below(run.outputs[0].size())];
      const Type type = scenario_.fault.type;
      const Bits right =
          answer(run, {}).right_values()[0][static_cast<std::size_t>(&bits - run.outputs[0].data())];
      const Bits before = bits;
      for (bits = is_float(type) && !std::isfinite(decode(type, bits)) ? 0 : bits ^ 1U;
           bits == right || bits == before;)
        bits ^= 2U;
    };
    return first_failure(fault, seed, {scenario_.ids[0]});
  }

  [[nodiscard]] bool is_empty() const { return expectations().known.empty(); }

 private:
  Scenario scenario_;
};

// One try is a run of the same backend under another seed, and a run of a changed one under that seed.
void try_once(Recorded& recorded, const Scenario& scenario, Dice& dice) {
  const std::uint64_t seed = 100 + dice.below(1000000);
  SCOPED_TRACE(fmt::format("seed {}", seed));
  EXPECT_EQ(recorded.first_failure(scenario.fault, seed), "") << recorded.text;
  const bool has_fixed_inputs = !scenario.ids[0].starts_with("fused/");
  const std::uint64_t change = dice.below(has_fixed_inputs ? 3 : 2);
  if (change == 2) {
    EXPECT_NE(recorded.with_one_more_output(dice, seed), "") << "one more output\n" << recorded.text;
    return;
  }
  Fault changed = scenario.fault;
  if (change == 0) changed.steps += dice.one_of<Bits>({1, 2, 100});
  if (change == 1) scenario.widen(changed, dice);
  // The random case must do without the help of the others.
  const std::vector<std::string> ids{scenario.ids.back()};
  // A seed whose trees never meet the change, and whose witness does not either, has nothing to be red for.
  bool is_met = false;
  const auto fault = [&](Ran& run) {
    Ran before = run;
    scenario.fault(before);
    changed(run);
    is_met |= run.outputs != before.outputs;
  };
  std::string failure = recorded.first_failure(fault, seed, ids);
  for (std::uint64_t next = seed + 1; next < seed + 1000; ++next) {
    if (is_met || has_fixed_inputs) break;
    failure = recorded.first_failure(fault, next, ids);
  }
  EXPECT_NE(failure, "") << (change == 0 ? "worse\n" : "wider\n") << recorded.text;
}

void try_backends(Scenario (*make)(Dice&), unsigned tries) {
  for (unsigned number = 0; number < tries / kTriesForABackend && !testing::Test::HasFailure(); ++number) {
    Dice dice{hash64(environment("LOCKSTEP_PROPERTY_SEED"), number)};
    const Scenario scenario = make(dice);
    SCOPED_TRACE(fmt::format("backend {}", number));
    Recorded recorded(scenario);
    ASSERT_FALSE(recorded.is_empty());
    for (unsigned n = 0; n < kTriesForABackend; ++n) try_once(recorded, scenario, dice);
  }
}

TEST(AKnownFailureCoversOnlyWhatWasSeen, InElementWiseCases) { try_backends(element_wise, 500); }
TEST(AKnownFailureCoversOnlyWhatWasSeen, InReductions) { try_backends(reduction, 250); }
TEST(AKnownFailureCoversOnlyWhatWasSeen, InTrees) { try_backends(trees, 250); }

}  // namespace
}  // namespace lockstep
