// Kinds of fault that a file must follow: each is recorded, is green under other seeds, and is red once it
// has changed.

#include "harness/tests/recording.hpp"

#include <gmock/gmock.h>

#include "base/digest.hpp"
#include "base/text.hpp"
#include "engine/trial/trees.hpp"

namespace lockstep {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using Ran = ModelBackend::Run;
using Fault = Recording::Fault;

constexpr const char* kTrees = "fused/any/u32/trees";

bool has(const Ran& run, std::string_view operation) {
  bool found = false;
  for_each_node(tree_of(run.program), [&](const Expr& node) {
    found |= node.operation != nullptr && node.operation->name == operation;
  });
  return found;
}

Fault refusing(NoResult::Kind kind, const std::function<bool(const Ran&)>& when) {
  return [=](const Ran& run) {
    if (when(run)) throw NoResult(kind, "not this one");
  };
}

void expect_green(Recording& file, const Fault& fault) {
  for (std::uint64_t seed = 0; seed < 4; ++seed)
    EXPECT_EQ(file.first_failure(fault, seed), "") << "seed " << seed << '\n' << file.text;
}

TEST(Recordings, AnErrorKeepsEveryNumberThatDoesNotComeFromItsInputs) {
  const auto with_code = [](int code) -> Fault {
    return [=](const Ran& run) {
      throw NoResult(NoResult::Kind::Failed, fmt::format("launch failed: {}, at {} among {}", code,
                                                         run.inputs[0][0], run.inputs[0].size()));
    };
  };
  Recording file({"integer/mul/u16/random"});
  file.record(with_code(701));
  EXPECT_THAT(file.text, HasSubstr("launch failed: 701, at * among *"));
  expect_green(file, with_code(701));
  EXPECT_NE(file.first_failure(with_code(719), 5), "");
}

TEST(Recordings, ANumberThatOnlyLooksLikeASizeOrAValueStaysInAnError) {
  Recording file({"integer/mul/u16/random"});
  std::size_t size = 0;
  file.record([&](const Ran& run) {
    if (size == 0) size = run.inputs[0].size();
    throw NoResult(NoResult::Kind::Failed, fmt::format("failed: {}, needs 7.0", size));
  });
  EXPECT_THAT(file.text, HasSubstr(fmt::format("errors = [\"failed: {}, needs 7.0\"]", size)));
}

TEST(Recordings, AnErrorThatSpreadsToACaseThatPassedIsRedUnderAnySeed) {
  const auto from_length = [](std::size_t least) {
    return refusing(NoResult::Kind::Failed, [=](const Ran& run) {
      return run.program.inputs[1].form == Form::Scalar || run.inputs[0].size() >= least;
    });
  };
  Recording file({"integer/mul/i32/scalar", "integer/mul/i32/random"});
  file.record(from_length(SIZE_MAX));
  expect_green(file, from_length(SIZE_MAX));
  EXPECT_THAT(file.first_failure(from_length(1000), 1),
              HasSubstr("on the inputs of seed 0, where 0 are known"));
}

TEST(Recordings, AnErrorInTreesIsKnownOnlyInTheTypesThatHadIt) {
  const auto up_to = [](Type widest) {
    return refusing(NoResult::Kind::Failed, [=](const Ran& run) {
      bool found = false;
      for_each_node(tree_of(run.program), [&](const Expr& node) {
        found |= node.operation != nullptr && node.operation->name == "add" &&
                 size_of(node.type) <= size_of(widest);
      });
      return found;
    });
  };
  Recording file({"fused/any/u8/trees", "fused/any/u64/trees"});
  file.record(up_to(Type::U16));
  EXPECT_THAT(file.text, AllOf(HasSubstr("add(i16, i16)"), Not(HasSubstr("add(u64, u64)"))));
  expect_green(file, up_to(Type::U16));
  EXPECT_NE(file.first_failure(up_to(Type::U64), 1, {"fused/any/u64/trees"}), "");
}

TEST(Recordings, ACaseThatWasNeverRecordedGoesByTheRegions) {
  const Fault fault = [](Ran& run) {
    for (Bits& bits : run.outputs[0]) bits ^= 1U;
  };
  Recording quick({"integer/mul/u32/edges", "integer/mul/u32/literal"});
  quick.record(fault);
  Recording nightly({"integer/mul/u32/literal-all"}, quick.text);
  EXPECT_EQ(nightly.first_failure(fault, 0), "") << quick.text;
}

TEST(Recordings, AnErrorThatGetsCommonerIsRed) {
  const auto at_lengths = [](std::size_t one_in) {
    return refusing(NoResult::Kind::Failed, [=](const Ran& run) {
      return run.inputs[0].size() < 60 && run.inputs[0].size() % one_in == 0;
    });
  };
  Recording file({"integer/mul/i32/property"});
  for (std::uint64_t seed = 0; file.expectations().known.empty() && seed < 20; ++seed)
    file.record(at_lengths(5), seed);
  expect_green(file, at_lengths(5));
  EXPECT_NE(file.first_failure(at_lengths(1), 99), "");
}

TEST(Recordings, AWideErrorInLongScansHidesNoFaultOnRandomValues) {
  const Fault loses_carry = [](Ran& run) {
    Column& sums = run.outputs[0];
    for (std::size_t i = 4096; i < sums.size(); ++i) sums[i] = (sums[i] - sums[4095]) & 0xffffffff;
  };
  const Fault also_saturates = [&](Ran& run) {
    Bits sum = 0;
    for (std::size_t i = 0; i < run.outputs[0].size(); ++i)
      run.outputs[0][i] = sum = std::min<Bits>(sum + run.inputs[0][i], 0xffffffff);
    loses_carry(run);
  };
  Recording file({"reduce/cumsum/u32/whole"});
  file.record(loses_carry);
  EXPECT_THAT(file.text, HasSubstr("length = ["));
  expect_green(file, loses_carry);
  EXPECT_NE(file.first_failure(also_saturates, 1), "");
}

TEST(Recordings, AnUpdateTakesAHigherRate) {
  const auto one_in = [](Bits modulus) -> Fault {
    return [=](Ran& run) {
      for (std::size_t i = 0; i < run.outputs[0].size(); ++i)
        run.outputs[0][i] ^= run.inputs[0][i] % modulus == 0 ? 1 : 0;
    };
  };
  Recording file({"integer/mul/u32/random"});
  file.record(one_in(251));
  EXPECT_THAT(file.first_failure(one_in(3), 1), HasSubstr("where the known rate is"));
  file.record(one_in(3), 1);
  expect_green(file, one_in(3));
  EXPECT_EQ(file.expectations().known.size(), 1) << file.text;
}

TEST(Recordings, AnUpdateKeepsAnEntryThatIsMendedInOnlySomeCases) {
  const auto in_ranks_up_to = [](unsigned rank) -> Fault {
    return [=](Ran& run) {
      for (Bits& bits : run.outputs[0])
        bits ^= run.program.inputs[0].rank <= rank && run.inputs[0].size() > 128 ? 4 : 0;
    };
  };
  Recording file({"reduce/sum/i32/whole", "reduce/sum/i32/axis0"});
  file.record(in_ranks_up_to(2));
  file.text = replace_all(file.text, "reason = \"", "reason = \"ticket 4711: ");
  EXPECT_THAT(file.first_failure(in_ranks_up_to(1), 0), HasSubstr("is gone"));
  file.record(in_ranks_up_to(1));
  EXPECT_THAT(file.text, HasSubstr("ticket 4711"));
  expect_green(file, in_ranks_up_to(1));
}

TEST(Recordings, AnErrorOrACrashInTreesIsKnownOnlyWhereItsOperationIs) {
  for (const NoResult::Kind kind : {NoResult::Kind::Failed, NoResult::Kind::Crashed}) {
    const Fault fault = refusing(kind, [](const Ran& run) { return has(run, "xor"); });
    Recording file({kTrees});
    file.record(fault);
    expect_green(file, fault);
    const Fault wider = refusing(kind, [](const Ran& run) { return has(run, "xor") || has(run, "add"); });
    EXPECT_NE(file.first_failure(wider, 1), "");
    file.record(wider, 1);
    expect_green(file, wider);
  }
}

TEST(Recordings, TreesThatTurnUnsupportedAreALoss) {
  const Fault lacks_clz =
      refusing(NoResult::Kind::Unsupported, [](const Ran& run) { return has(run, "clz"); });
  Recording file({kTrees});
  file.record(lacks_clz);
  expect_green(file, lacks_clz);
  const Fault lacks_add =
      refusing(NoResult::Kind::Unsupported, [](const Ran& run) { return has(run, "add"); });
  EXPECT_THAT(file.first_failure(lacks_add, 1), HasSubstr("support was lost"));
}

TEST(Recordings, SoIsTheLastTreeOfABackendThatLacksMost) {
  const Fault lacks_most =
      refusing(NoResult::Kind::Unsupported, [](const Ran& run) { return !has(run, "clz"); });
  Recording file({kTrees});
  file.record(lacks_most);
  expect_green(file, lacks_most);
  const Fault lacks_all = refusing(NoResult::Kind::Unsupported, [](const Ran& /*run*/) { return true; });
  EXPECT_THAT(file.first_failure(lacks_all, 1), HasSubstr("support was lost"));
}

// A file as it would be after the reruns had seen one case differ.
std::string erratic_in(const std::string& file, const std::string& id) {
  Expectations expectations = parse_expectations(file, "f");
  for (auto& [inputs, pins] : expectations.known.at(0).pins.at(id))
    pins = {varying_fingerprint(largest_count_in(pins))};
  return to_toml(expectations);
}

// Whether launch or value number `n` goes wrong, with no regard to the inputs.
bool by_chance(std::uint64_t& n, std::uint64_t one_in) { return random_bits(1, n++) % one_in == 0; }

TEST(Recordings, AnErraticErrorStaysErraticThroughUpdatesAndIsRedOnceItIsSteady) {
  std::uint64_t n = 0;
  const Fault erratic = refusing(NoResult::Kind::Failed, [&](const Ran& /*run*/) { return by_chance(n, 3); });
  Recording file({"integer/mul/i32/literal"});
  file.record(erratic);
  file.text = erratic_in(file.text, "integer/mul/i32/literal");
  for (int round = 0; round < 3; ++round) {
    expect_green(file, erratic);
    file.record(erratic);
  }
  const Fault steady = refusing(NoResult::Kind::Failed, [](const Ran& /*run*/) { return true; });
  EXPECT_THAT(file.first_failure(steady, 0), HasSubstr("on every try"));
}

TEST(Recordings, AnErraticValueIsKnownInTrees) {
  std::uint64_t n = 0;
  const Fault erratic = [&](Ran& run) {
    const Expr& tree = tree_of(run.program);
    for (Bits& bits : run.outputs[0]) bits ^= tree.operation->name == "add" && by_chance(n, 2) ? 1 : 0;
  };
  Recording alone({"integer/add/u32/random"});
  alone.record(erratic);
  Expectations file = parse_expectations(erratic_in(alone.text, "integer/add/u32/random"), "f");
  file.known[0].witness.reset();
  file.known[0].pins.erase(kWitness);
  Recording trees({kTrees}, to_toml(file));
  expect_green(trees, erratic);
  EXPECT_EQ(trees.run(erratic, 1)[0].status, Status::Known);
}

TEST(Recordings, OneErraticCaseLeavesTheOthersPinned) {
  const auto one_in = [](Bits modulus) -> Fault {
    return [=](Ran& run) {
      for (std::size_t i = 0; i < run.outputs[0].size(); ++i) run.outputs[0][i] ^= i % modulus == 0 ? 1 : 0;
    };
  };
  Recording file({"integer/mul/u32/edges", "integer/mul/u32/random"});
  file.record(one_in(5));
  file.text = erratic_in(file.text, "integer/mul/u32/random");
  file.record(one_in(5));
  EXPECT_THAT(file.first_failure(one_in(4), 1), HasSubstr("edges: "));
}

// A sum of a sum is 1 off for one result in 16. With `spreads`, whatever uses it gives 77.
Fault in_sums_of_sums(bool spreads) {
  return [=](Ran& run) {
    const auto is_sum = [](const Expr& node) {
      return node.type == Type::U32 && node.operation != nullptr && node.operation->name == "add";
    };
    const Trial trial = run;
    const std::function<Column(const Expr&)> values = [&](const Expr& node) {
      if (node.operation == nullptr) return values_of({&node}, trial)[0];
      const auto is_guilty = [&](const Expr& one) {
        return is_sum(one) && std::ranges::any_of(one.operands, is_sum);
      };
      std::map<const Expr*, Column> operands;
      for (const Expr& operand : node.operands) operands[&operand] = values(operand);
      const Trial alone = with_tree(trial, node, operands);
      Column column = values_of({&tree_of(alone.program)}, alone)[0];
      for (Bits& bits : column) {
        if (is_guilty(node) && bits % 16 == 3) ++bits;
        if (spreads && !is_sum(node) && std::ranges::any_of(node.operands, is_guilty))
          bits = 77 & mask_of(node.type);
      }
      return column;
    };
    run.outputs[0] = values(tree_of(run.program));
  };
}

// The first seed from `least` on under which that is red.
std::optional<std::uint64_t> first_red_seed(Recording& file, const Fault& fault, std::uint64_t least = 0) {
  for (std::uint64_t seed = least; seed < least + 30; ++seed) {
    if (!file.first_failure(fault, seed).empty()) return seed;
  }
  return std::nullopt;
}

TEST(Recordings, ATriggerOfARareFaultExcusesNoTreeThatIsWrongThroughout) {
  Recording file({kTrees});
  file.record(in_sums_of_sums(false), first_red_seed(file, in_sums_of_sums(false)).value());
  expect_green(file, in_sums_of_sums(false));
  EXPECT_NE(first_red_seed(file, in_sums_of_sums(true)), std::nullopt) << file.text;
}

TEST(Recordings, AReleasedEntryForTreesGetsItsBoundsFromThem) {
  Recording bare({kTrees});
  const std::uint64_t seed = first_red_seed(bare, in_sums_of_sums(false)).value();
  Recording file({kTrees}, R"toml(schema = 1
[[known]]
reason = "ticket 4711"
trees = ["*add(*add(*"]
classes = ["finite"]
witness = { expr = "add(add(a, b), c)", inputs = { a = { type = "u32", values = [1] }, b = { type = "u32", values = [1] }, c = { type = "u32", values = [1] } } }
)toml");
  EXPECT_EQ(file.first_failure(in_sums_of_sums(false), seed), "");
  file.record(in_sums_of_sums(false), seed);
  ASSERT_EQ(file.expectations().known.size(), 1) << file.text;
  EXPECT_THAT(file.text, AllOf(HasSubstr("ticket 4711"), HasSubstr("rate = "), Not(HasSubstr("classes"))));
  expect_green(file, in_sums_of_sums(false));
  EXPECT_NE(first_red_seed(file, in_sums_of_sums(true)), std::nullopt) << file.text;
}

}  // namespace
}  // namespace lockstep
