// Mistakes that any statement can make, and those of gathers, atomics and warps.

#include <algorithm>
#include <set>

#include "oracles/causes/flat.hpp"
#include "oracles/causes/rows.hpp"
#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"
#include "program/lines.hpp"

namespace lockstep::causes {
namespace {

// The subsets of more updates than this could make any value.
constexpr std::size_t kMostUpdatesTold = 4;
constexpr std::size_t kMostResultsTold = 257;
constexpr Bits kMostCopies = 256;

bool updates_a_table(const Statement& statement) {
  return statement.is(kinds::scatter) || statement.is(kinds::fetch);
}

// The operands that have the statement's own type T.
std::vector<std::size_t> value_operands(const Trial& flat) {
  std::vector<std::size_t> numbers{0};
  for (std::size_t n = 2; n < statement_of(flat).operands.size() && updates_a_table(statement_of(flat)); ++n)
    numbers.push_back(n);
  return numbers;
}

// The statement works in `type`, on values that `change` makes.
bool retype(Trial& flat, Type type, const std::function<Bits(Bits)>& change) {
  for (const std::size_t n : value_operands(flat)) {
    flat.program.inputs[n].type = type;
    for (Bits& bits : flat.inputs[n]) bits = change(bits);
  }
  return true;
}

void propose_types(ModelFitter& fitter) {
  const Statement& statement = statement_of(*fitter.flat());
  const Type type = statement.type();
  const auto same = [](Bits bits) { return bits; };
  const auto propose_as_bits = [&](std::string_view id, Type other) {
    fitter.propose_statement({id, "the values are compared as " + name_of(other)},
                             [&](Trial& flat) { return retype(flat, other, same); });
  };
  const bool compares =
      statement.operation->combines.ends_with("min") || statement.operation->combines.ends_with("max");
  if (compares && is_integer(type)) propose_as_bits("signedness", other_signedness(type));
  if (compares && type == Type::Bool) {
    fitter.propose_statement(
        {"true-as-minus-one", "true is compared as -1"},
        [&](Trial& flat) { return retype(flat, Type::I8, [](Bits bits) { return bits * 0xff; }); },
        [&](Bits bits) { return bits & mask_of(statement.result.type); });
  }
  if (compares && is_float(type)) {
    propose_as_bits("float-compared-as-bits", signed_type(size_of(type)));
    propose_as_bits("float-compared-as-bits", unsigned_type(size_of(type)));
  }
  if (is_float(type)) {
    fitter.propose_statement({"subnormals-flushed", "subnormal values count as zeros"}, [&](Trial& flat) {
      return retype(flat, type,
                    [&](Bits bits) { return is_subnormal(type, bits) ? bits & format_of(type).sign : bits; });
    });
  }
  const bool gives_values =
      statement.result.type == type && result_type_of(*statement.operation, Type::U8) == Type::U8;
  for (const Type narrow :
       {Type::I32, Type::U32, Type::F32, Type::I16, Type::U16, Type::F16, Type::BF16, Type::I8, Type::U8}) {
    if (is_float(narrow) != is_float(type) || size_of(narrow) >= size_of(type) ||
        statement.operation->combines == "compose")
      continue;
    fitter.propose_statement(
        Proposal{"narrower-type", std::string(statement.operation->name) + " works in " + name_of(narrow)}
            .assuming(cost_of_detour(fitter, type, narrow)),
        [&](Trial& flat) {
          return retype(flat, narrow, [&](Bits bits) { return converted(type, narrow, bits); });
        },
        [&](Bits bits) { return gives_values ? converted(narrow, type, bits) : bits; });
  }
}

void propose_other_kinds(ModelFitter& fitter) {
  const Statement& statement = statement_of(*fitter.flat());
  const Type type = statement.type();
  const std::string name(statement.operation->name);
  const bool gives_values =
      statement.result.type == type && result_type_of(*statement.operation, Type::U8) == Type::U8;
  for (const Type other : {Type::F64, Type::F32, Type::I32, Type::I64}) {
    if (type == Type::Bool || is_float(other) == is_float(type) || !statement.operation->serves(other))
      continue;
    fitter.propose_statement(
        Proposal{is_float(other) ? "integer-through-float" : "float-through-integer",
                 name + " works in " + name_of(other)}
            .assuming(1)
            .explaining_only(),
        [&](Trial& flat) {
          return retype(flat, other, [&](Bits bits) { return converted(type, other, bits); });
        },
        [&](Bits bits) { return gives_values ? converted(other, type, bits) : bits; });
  }
  for (const Type other : {Type::F64, Type::F32, Type::F16, Type::BF16, Type::I64, Type::I32, Type::I16}) {
    if (!other_kind({type, type, other}) || !statement.operation->serves(other)) continue;
    fitter.propose_statement(
        {"type-confused", name + " takes the bits for " + name_of(other)},
        [&](Trial& flat) { return retype(flat, other, [](Bits bits) { return bits; }); });
  }
  if (statement.operation->combines != "add" || !longs({type, type, type})) return;
  fitter.propose_results(Proposal{"carry-lost", "the two halves are summed apart"}.explaining_only(), [&] {
    const auto sums_of = [&](Bits half) {
      Trial flat = *fitter.flat();
      retype(flat, type, [&](Bits bits) { return bits & half; });
      return answer(flat, {}).outputs[0].right;
    };
    Column sums = sums_of(low_bits(32));
    std::ranges::transform(sums, sums_of(~low_bits(32)), sums.begin(),
                           [](Bits low, Bits high) { return high | (low & low_bits(32)); });
    return sums;
  });
}

// As when a value that several threads hold is added by each of them.
void propose_copies(ModelFitter& fitter) {
  const Statement& statement = statement_of(*fitter.flat());
  const Type type = statement.type();
  if (!is_among(statement.operation->combines, "add sub") || type == Type::Bool) return;
  for (Bits copies = 2; copies <= kMostCopies; copies *= 2) {
    const Proposal proposal{"element-repeated", "each element is taken " + std::to_string(copies) + " times"};
    fitter.propose_statement(proposal.assuming(1), [&](Trial& flat) {
      const Bits factor = converted(Type::U64, type, copies);
      for (Bits& bits : flat.inputs[value_operands(flat).back()])
        bits = answer_of(operation_named("mul"), type, type, std::array{bits, factor}).bits;
      return factor != 0;
    });
  }
}

void propose_sums_of_bools(ModelFitter& fitter) {
  const Statement& statement = *fitter.statement();
  const Expr& term = statement.operands[statement.takes_array() ? statement.operands.size() - 1 : 0];
  if (statement.operation->combines != "add" || term.operation == nullptr || operand_type(term) != Type::Bool)
    return;
  const auto propose = [&](const std::string& form, double cost, Bits (*held)(Bits)) {
    fitter.propose_statement(
        Proposal{"bool-arithmetic", form}.assuming(cost), [](Trial&) { return true; },
        [&](Bits bits) {
          return converted(Type::I64, statement.result.type,
                           held(converted(statement.result.type, Type::I64, bits)));
        });
  };
  propose("the count stops at 1", 0, [](Bits count) { return Bits{count != 0 ? 1U : 0U}; });
  propose("the count is kept in one bit", 1, [](Bits count) { return count & 1U; });
  propose("the count is kept in a byte", 1, [](Bits count) { return count & 0xffU; });
}

// Empty unless the one is easily taken for the other.
std::string_view confusion_of(const Operation& asked, const Operation& done) {
  if (asked.kind != done.kind) return "";
  if (asked.kind == &kinds::scan && is_exclusive(asked) != is_exclusive(done))
    return asked.combines == done.combines ? "scan-inclusive-exclusive" : "";
  for (const std::string_view alike : {"min max", "argmin argmax", "and or xor", "add sub exch", "inc dec"}) {
    if (is_among(asked.combines, alike) && is_among(done.combines, alike)) return "wrong-operation";
  }
  return is_shuffle(asked) && is_shuffle(done) ? "wrong-operation" : "";
}

void propose_other_operations(ModelFitter& fitter) {
  const Statement& statement = statement_of(*fitter.flat());
  for (const Operation& other : statement.kind().operations) {
    const std::string_view id = confusion_of(*statement.operation, other);
    if (id.empty() || &other == statement.operation || !other.serves(statement.type())) continue;
    fitter.propose_statement({id, std::string(other.name) + " is done instead"}, [&](Trial& flat) {
      flat.program.statements[0].operation = &other;
      return true;
    });
  }
}

void propose_warps(ModelFitter& fitter) {
  if (is_shuffle(*fitter.statement()->operation)) {
    fitter.propose_statement({"shuffle-width-ignored", "the width is taken for 32"}, [](Trial& flat) {
      std::ranges::fill(flat.inputs[3], kWarpSize);
      return true;
    });
  }
  fitter.propose_statement(
      {"warp-mask-ignored", "every lane that is in some mask takes part"}, [](Trial& flat) {
        Column& masks = flat.inputs[1];
        for (std::size_t first = 0; first < masks.size(); first += kWarpSize) {
          const auto warp =
              std::span(masks).subspan(first, std::min<std::size_t>(kWarpSize, masks.size() - first));
          Bits active = 0;
          for (std::size_t lane = 0; lane < warp.size(); ++lane) active |= warp[lane] & (Bits{1} << lane);
          std::ranges::fill(warp, active);
        }
        return true;
      });
}

void propose_table_places(ModelFitter& fitter) {
  const Trial& asked = *fitter.flat();
  for (const unsigned bits : {16U, 15U, 8U, 7U}) {
    fitter.propose_statement(
        Proposal{"index-wraps", "places are taken modulo 2^" + std::to_string(bits)}.assuming(2),
        [&](Trial& flat) {
          for (Bits& place : flat.inputs[1]) place &= low_bits(bits);
          return true;
        });
  }
  const Type index = statement_of(asked).operands[1].type;
  if (!fitter.is(kinds::gather) || is_signed_integer(index)) return;
  // What lies before the table is unknown, unless a negative place counts from its end, as in NumPy.
  fitter.propose_each(
      {"signedness", "a place with its top bit set counts from the table's end"}, [&](const Value& value) {
        const Bits place = converted(other_signedness(index), Type::U64, asked.inputs[1][value.element]);
        const Bits size = asked.inputs[0].size();
        return fitter.fit(value, asked.inputs[0][(place < size ? place : place + size) % size]);
      });
}

class Atomics {
 public:
  explicit Atomics(ModelFitter& fitter)
      : fitter_(fitter),
        flat_(*fitter.flat()),
        type_(statement_of(flat_).type()),
        combines_(statement_of(flat_).operation->combines),
        fetches_(fitter.is(kinds::fetch)),
        places_(flat_.inputs[1]),
        updates_(flat_.inputs.back()) {
    const auto found = std::ranges::find(operations(), combines_, &Operation::name);
    if (found != operations().end()) combining_ = &*found;
  }

  void propose_counts() {
    for (const bool first : {false, true}) {
      const std::string text = first ? "the first update" : "the last update";
      const auto propose = [&](const Proposal& proposal, bool repeats) {
        fitter_.propose_statement(proposal, [&](Trial& flat) {
          for (Column& column : std::span(flat.inputs).subspan(1)) {
            if (first) std::swap(column.front(), column.back());
            repeats ? column.push_back(Bits{column.back()}) : column.pop_back();
          }
          return true;
        });
      };
      if (fetches_ || places_.empty()) return;
      propose({"element-dropped", text + " is left out"}, false);
      propose({"element-repeated", text + " is made twice"}, true);
    }
  }

  // Updates are often combined across a warp first, and its idle lanes then take part.
  void propose_idle_lanes() {
    if (fetches_ || places_.empty() || !is_among(combines_, "min max and")) return;
    fitter_.propose_statement(Proposal{"wrong-identity", "the updates are combined with 0"}.explaining_only(),
                              [&](Trial& flat) {
                                flat.inputs[1].insert(flat.inputs[1].end(), places_.begin(), places_.end());
                                flat.inputs.back().resize(flat.inputs[1].size());
                                return true;
                              });
  }

  void propose_carries() {
    if (size_of(type_) >= 4 || !is_integer(type_) || !is_among(combines_, "add sub")) return;
    const unsigned lanes = 4 / size_of(type_);
    for (const Type extended : {unsigned_type(size_of(type_)), signed_type(size_of(type_))}) {
      for (const bool negates_first : {false, true}) {
        const std::string form =
            "the word takes each update as " + name_of(extended) + (negates_first ? ", negated first" : "");
        propose_steps({"carry-into-neighbour", form}, [&](Column& table, Bits place, Bits update) {
          const bool subtracts = combines_ == "sub";
          Bits carry = converted(extended, Type::U64,
                                 (subtracts && negates_first ? 0 - update : update) & mask_of(type_));
          if (subtracts && !negates_first) carry = 0 - carry;
          for (Bits at = place; at < table.size() && at / lanes == place / lanes; ++at) {
            carry += table[at];
            table[at] = carry & mask_of(type_);
            carry >>= width_of(type_);
          }
        });
      }
    }
  }

  // The usual trick: a signed atomic for a positive update, and the opposite unsigned one for a negative.
  void propose_sign_tests() {
    if (!is_float(type_) || !is_among(combines_, "min max")) return;
    for (const bool zero_too : {true, false}) {
      const std::string form = zero_too ? "-0 is compared as a signed integer, as if it were positive"
                                        : "+0 is compared as an unsigned integer, as if it were negative";
      propose_steps({"float-compared-as-bits", form}, [&](Column& table, Bits place, Bits update) {
        const bool positive = zero_too ? decode(type_, update) >= 0 : decode(type_, update) > 0;
        const Type as = positive ? signed_type(size_of(type_)) : unsigned_type(size_of(type_));
        table[place] = answer_of(operation_named((combines_ == "max") == positive ? "max" : "min"), as, as,
                                 std::array{table[place], update})
                           .bits;
      });
    }
  }

  void propose_limits() {
    if (!is_among(combines_, "inc dec")) return;
    propose_steps({"wrap-limit", "it never wraps"}, [&](Column& table, Bits place, Bits) {
      table[place] = (table[place] + (combines_ == "inc" ? 1 : ~Bits{0})) & mask_of(type_);
    });
    for (const int error : {-1, 1}) {
      fitter_.propose_statement({"wrap-limit", error < 0 ? "it wraps one early" : "it wraps one late"},
                                [&](Trial& flat) {
                                  for (Bits& limit : flat.inputs[2])
                                    limit = (limit + static_cast<Bits>(error)) & mask_of(type_);
                                  return true;
                                });
    }
  }

  // In any order: what each would have found, going by what it gave, must form a chain.
  void propose_new_values() {
    if (!fetches_) return;
    const Proposal proposal{"fetch-returns-new", "each element gets the value that it left"};
    if (combines_ == "exch") fitter_.propose_results(proposal, [&] { return updates_; });
    if (combining_ == nullptr) return;
    fitter_.propose_results(proposal, [&] {
      Column found = answer(flat_, {}).outputs[0].right;
      if (is_among(combines_, "add sub xor")) {
        const Operation& undoing =
            combines_ == "xor" ? *combining_ : operation_named(combines_ == "add" ? "sub" : "add");
        Expected chain{{Accepted::exactly(type_, found)}};
        for (const Value& value : fitter_.values())
          found[value.at] = answer_of(undoing, type_, type_, std::array{value.bits, updates_[value.at]}).bits;
        follow_order(flat_, {found}, chain);
        found = chain.outputs[0].right;
      }
      for (std::size_t i = 0; i < found.size(); ++i) found[i] = combined(found[i], updates_[i]);
      return found;
    });
  }

  void propose_races() {
    // The least or greatest of some updates is also what most mistakes in comparing them give.
    if (!is_among(combines_, "add sub and or xor")) return;
    const Bits lanes = std::max(4 / size_of(type_), 1U);
    std::map<Bits, std::vector<std::size_t>> by_place;
    std::map<Bits, std::size_t> in_word;
    for (std::size_t i = 0; i < places_.size(); ++i) {
      by_place[places_[i]].push_back(i);
      ++in_word[places_[i] / lanes];
    }
    fitter_.propose_each(
        {"updates-lost", "each wrong value is what some of its updates would leave", "", Claim::Bounded},
        [&](const Value& value) {
          if (!value.is_wrong) return Fit::Yes;
          const Bits place = fetches_ ? places_[value.element] : value.element;
          if (in_word[place / lanes] < 2) return Fit::No;
          // A report's updates are often all alike, as in a count.
          if (by_place[place].size() > kMostUpdatesTold && !fitter_.observation().is_reported)
            return Fit::Open;
          std::set<Bits> reached{flat_.inputs[0][place]};
          for (const std::size_t i : by_place[place]) {
            if (fetches_ && i == value.element) continue;
            for (const Bits held : std::set(reached)) reached.insert(combined(held, updates_[i]));
            if (reached.size() > kMostResultsTold) return Fit::Open;
          }
          return fit_if(reached.contains(value.bits));
        });
  }

 private:
  [[nodiscard]] Bits combined(Bits held, Bits update) const {
    return answer_of(*combining_, type_, type_, std::array{held, update}).bits;
  }

  // The updates are made one by one, in the order of the elements.
  void propose_steps(const Proposal& proposal,
                     const std::function<void(Column& table, Bits place, Bits update)>& step) {
    fitter_.propose_results(proposal, [&] {
      Column table = flat_.inputs[0];
      Column found;
      for (std::size_t i = 0; i < places_.size(); ++i) {
        found.push_back(table[places_[i]]);
        step(table, places_[i], updates_[i]);
      }
      return fetches_ ? found : table;
    });
  }

  ModelFitter& fitter_;
  const Trial& flat_;
  Type type_;
  std::string_view combines_;
  bool fetches_;
  const Column& places_;
  const Column& updates_;
  const Operation* combining_ = nullptr;
};

}  // namespace

void propose_statements(ModelFitter& fitter) {
  if (fitter.flat() == nullptr || fitter.trees().empty() || fitter.is(kinds::sample) ||
      fitter.is(kinds::surface_write))
    return;
  propose_types(fitter);
  propose_other_kinds(fitter);
  propose_sums_of_bools(fitter);
  if (fitter.observation().is_reported) propose_copies(fitter);
  propose_other_operations(fitter);
  if (fitter.is(kinds::warp)) propose_warps(fitter);
  if (fitter.is(kinds::gather) || updates_a_table(*fitter.statement())) propose_table_places(fitter);
  if (!updates_a_table(*fitter.statement())) return;
  Atomics atomics(fitter);
  atomics.propose_counts();
  atomics.propose_idle_lanes();
  atomics.propose_carries();
  atomics.propose_sign_tests();
  atomics.propose_limits();
  atomics.propose_new_values();
  atomics.propose_races();
}

}  // namespace lockstep::causes
