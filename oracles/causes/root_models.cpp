// Mistakes that any root can make, and those of gathers, atomics and warps.

#include <algorithm>
#include <set>

#include "oracles/causes/rows.hpp"
#include "oracles/expressions/meaning.hpp"
#include "oracles/floats/format.hpp"

namespace lockstep::causes {
namespace {

using enum Signature;

// The subsets of more updates than this could make any value.
constexpr std::size_t kMostUpdatesTold = 4;
constexpr std::size_t kMostResultsTold = 257;
constexpr Bits kMostCopies = 256;

// The operands that have the root's own type T.
std::vector<std::size_t> value_operands(const Flat& flat) {
  std::vector<std::size_t> numbers{0};
  for (std::size_t n = 2; n < flat.root().operands.size() && has_root(flat.program, {Scatter, Fetch}); ++n)
    numbers.push_back(n);
  return numbers;
}

// The root works in `type`, on values that `change` makes.
bool retype(Flat& flat, Type type, const std::function<Bits(Bits)>& change) {
  Expr& root = flat.program.outputs[0].components[0];
  for (const std::size_t n : value_operands(flat)) {
    flat.program.inputs[n].type = root.operands[n].type = type;
    for (Bits& bits : flat.inputs[n]) bits = change(bits);
  }
  root.type = result_type_of(*root.operation, type);
  return true;
}

void propose_types(Inquiry& inquiry) {
  const Expr& root = inquiry.flat()->root();
  const Type type = operand_type(root);
  const auto same = [](Bits bits) { return bits; };
  const auto propose_as_bits = [&](std::string_view id, Type other) {
    inquiry.propose_root({id, "the values are compared as " + name_of(other)},
                         [&](Flat& flat) { return retype(flat, other, same); });
  };
  const bool compares =
      root.operation->combines.ends_with("min") || root.operation->combines.ends_with("max");
  if (compares && is_integer(type)) propose_as_bits("signedness", other_signedness(type));
  if (compares && type == Type::Bool) {
    inquiry.propose_root(
        {"true-as-minus-one", "true is compared as -1"},
        [&](Flat& flat) { return retype(flat, Type::I8, [](Bits bits) { return bits * 0xff; }); },
        [&](Bits bits) { return bits & mask_of(root.type); });
  }
  if (compares && is_float(type)) {
    propose_as_bits("float-compared-as-bits", signed_type(size_of(type)));
    propose_as_bits("float-compared-as-bits", unsigned_type(size_of(type)));
  }
  if (is_float(type)) {
    inquiry.propose_root({"subnormals-flushed", "subnormal values count as zeros"}, [&](Flat& flat) {
      return retype(flat, type,
                    [&](Bits bits) { return is_subnormal(type, bits) ? bits & format_of(type).sign : bits; });
    });
  }
  const bool gives_values = root.type == type && result_type_of(*root.operation, Type::U8) == Type::U8;
  for (const Type narrow :
       {Type::I32, Type::U32, Type::F32, Type::I16, Type::U16, Type::F16, Type::BF16, Type::I8, Type::U8}) {
    if (is_float(narrow) != is_float(type) || size_of(narrow) >= size_of(type) ||
        root.operation->combines == "compose")
      continue;
    inquiry.propose_root(
        Proposal{"narrower-type", std::string(root.operation->name) + " works in " + name_of(narrow)}
            .assuming(cost_of_detour(inquiry, type, narrow)),
        [&](Flat& flat) {
          return retype(flat, narrow, [&](Bits bits) { return converted(type, narrow, bits); });
        },
        [&](Bits bits) { return gives_values ? converted(narrow, type, bits) : bits; });
  }
}

void propose_other_kinds(Inquiry& inquiry) {
  const Expr& root = inquiry.flat()->root();
  const Type type = operand_type(root);
  const std::string name(root.operation->name);
  const bool gives_values = root.type == type && result_type_of(*root.operation, Type::U8) == Type::U8;
  for (const Type other : {Type::F64, Type::F32, Type::I32, Type::I64}) {
    if (type == Type::Bool || is_float(other) == is_float(type) || !root.operation->serves(other)) continue;
    inquiry.propose_root(
        Proposal{is_float(other) ? "integer-through-float" : "float-through-integer",
                 name + " works in " + name_of(other)}
            .assuming(1)
            .explaining_only(),
        [&](Flat& flat) {
          return retype(flat, other, [&](Bits bits) { return converted(type, other, bits); });
        },
        [&](Bits bits) { return gives_values ? converted(other, type, bits) : bits; });
  }
  for (const Type other : {Type::F64, Type::F32, Type::F16, Type::BF16, Type::I64, Type::I32, Type::I16}) {
    if (!other_kind({type, type, other}) || !root.operation->serves(other)) continue;
    inquiry.propose_root({"type-confused", name + " takes the bits for " + name_of(other)},
                         [&](Flat& flat) { return retype(flat, other, [](Bits bits) { return bits; }); });
  }
  if (root.operation->combines != "add" || !longs({type, type, type})) return;
  inquiry.propose_results(Proposal{"carry-lost", "the two halves are summed apart"}.explaining_only(), [&] {
    const auto sums_of = [&](Bits half) {
      Flat flat = *inquiry.flat();
      retype(flat, type, [&](Bits bits) { return bits & half; });
      return answer(flat.question(), {}).outputs[0];
    };
    Column sums = sums_of(low_bits(32));
    std::ranges::transform(sums, sums_of(~low_bits(32)), sums.begin(),
                           [](Bits low, Bits high) { return high | (low & low_bits(32)); });
    return sums;
  });
}

// As when a value that several threads hold is added by each of them.
void propose_copies(Inquiry& inquiry) {
  const Expr& root = inquiry.flat()->root();
  const Type type = operand_type(root);
  if (!is_among(root.operation->combines, "add sub") || type == Type::Bool) return;
  for (Bits copies = 2; copies <= kMostCopies; copies *= 2) {
    const Proposal proposal{"element-repeated", "each element is taken " + std::to_string(copies) + " times"};
    inquiry.propose_root(proposal.assuming(1), [&](Flat& flat) {
      const Bits factor = converted(Type::U64, type, copies);
      for (Bits& bits : flat.inputs[value_operands(flat).back()])
        bits = answer_of(operation_named("mul"), type, type, std::array{bits, factor}).bits;
      return factor != 0;
    });
  }
}

void propose_sums_of_bools(Inquiry& inquiry) {
  const Expr& root = *root_of(inquiry.program());
  const Expr& term = root.operands[root.operation->takes_table() ? root.operands.size() - 1 : 0];
  if (root.operation->combines != "add" || term.operation == nullptr || operand_type(term) != Type::Bool)
    return;
  const auto propose = [&](const std::string& form, double cost, Bits (*held)(Bits)) {
    inquiry.propose_root(
        Proposal{"bool-arithmetic", form}.assuming(cost), [](Flat&) { return true; },
        [&](Bits bits) {
          return converted(Type::I64, root.type, held(converted(root.type, Type::I64, bits)));
        });
  };
  propose("the count stops at 1", 0, [](Bits count) { return Bits{count != 0 ? 1U : 0U}; });
  propose("the count is kept in one bit", 1, [](Bits count) { return count & 1U; });
  propose("the count is kept in a byte", 1, [](Bits count) { return count & 0xffU; });
}

// Empty unless the one is easily taken for the other.
std::string_view confusion_of(const Operation& asked, const Operation& done) {
  const auto scans = [](const Operation& one) {
    return one.signature == Scan || one.signature == ExclusiveScan;
  };
  if (asked.signature != done.signature)
    return scans(asked) && scans(done) && asked.combines == done.combines ? "scan-inclusive-exclusive" : "";
  for (const std::string_view alike : {"min max", "argmin argmax", "and or xor", "add sub exch", "inc dec"}) {
    if (is_among(asked.combines, alike) && is_among(done.combines, alike)) return "wrong-operation";
  }
  return asked.signature == Shuffle ? "wrong-operation" : "";
}

void propose_other_roots(Inquiry& inquiry) {
  const Expr& root = inquiry.flat()->root();
  for (const Operation& other : roots()) {
    const std::string_view id = confusion_of(*root.operation, other);
    if (id.empty() || &other == root.operation || !other.serves(operand_type(root))) continue;
    inquiry.propose_root({id, std::string(other.name) + " is done instead"}, [&](Flat& flat) {
      flat.program.outputs[0].components[0].operation = &other;
      return true;
    });
  }
}

void propose_warps(Inquiry& inquiry) {
  if (has_root(inquiry.program(), {Shuffle})) {
    inquiry.propose_root({"shuffle-width-ignored", "the width is taken for 32"}, [](Flat& flat) {
      std::ranges::fill(flat.inputs[3], kWarpSize);
      return true;
    });
  }
  inquiry.propose_root({"warp-mask-ignored", "every lane that is in some mask takes part"}, [](Flat& flat) {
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

void propose_table_places(Inquiry& inquiry) {
  const Flat& asked = *inquiry.flat();
  for (const unsigned bits : {16U, 15U, 8U, 7U}) {
    inquiry.propose_root(
        Proposal{"index-wraps", "places are taken modulo 2^" + std::to_string(bits)}.assuming(2),
        [&](Flat& flat) {
          for (Bits& place : flat.inputs[1]) place &= low_bits(bits);
          return true;
        });
  }
  const Type index = asked.root().operands[1].type;
  if (!has_root(asked.program, {Gather}) || is_signed_integer(index)) return;
  // What lies before the table is unknown, unless a negative place counts from its end, as in NumPy.
  inquiry.propose_each(
      {"signedness", "a place with its top bit set counts from the table's end"}, [&](const Value& value) {
        const Bits place = converted(other_signedness(index), Type::U64, asked.inputs[1][value.element]);
        const Bits size = asked.inputs[0].size();
        return inquiry.fit(value, asked.inputs[0][(place < size ? place : place + size) % size]);
      });
}

class Atomics {
 public:
  explicit Atomics(Inquiry& inquiry)
      : inquiry_(inquiry),
        flat_(*inquiry.flat()),
        type_(operand_type(flat_.root())),
        combines_(flat_.root().operation->combines),
        fetches_(has_root(flat_.program, {Fetch})),
        places_(flat_.inputs[1]),
        updates_(flat_.inputs.back()) {
    const auto found = std::ranges::find(operations(), combines_, &Operation::name);
    if (found != operations().end()) combining_ = &*found;
  }

  void propose_counts() {
    for (const bool first : {false, true}) {
      const std::string text = first ? "the first update" : "the last update";
      const auto propose = [&](const Proposal& proposal, bool repeats) {
        inquiry_.propose_root(proposal, [&](Flat& flat) {
          for (Column& column : std::span(flat.inputs).subspan(1)) {
            if (first) std::swap(column.front(), column.back());
            repeats ? column.push_back(Bits{column.back()}) : column.pop_back();
          }
          flat.shape = {flat.inputs[1].size()};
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
    inquiry_.propose_root(Proposal{"wrong-identity", "the updates are combined with 0"}.explaining_only(),
                          [&](Flat& flat) {
                            flat.inputs[1].insert(flat.inputs[1].end(), places_.begin(), places_.end());
                            flat.inputs.back().resize(flat.inputs[1].size());
                            flat.shape = {flat.inputs[1].size()};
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
      inquiry_.propose_root({"wrap-limit", error < 0 ? "it wraps one early" : "it wraps one late"},
                            [&](Flat& flat) {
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
    if (combines_ == "exch") inquiry_.propose_results(proposal, [&] { return updates_; });
    if (combining_ == nullptr) return;
    inquiry_.propose_results(proposal, [&] {
      Column found = answer(flat_.question(), {}).outputs[0];
      if (is_among(combines_, "add sub xor")) {
        const Operation& undoing =
            combines_ == "xor" ? *combining_ : operation_named(combines_ == "add" ? "sub" : "add");
        Expected chain{.outputs = {found}};
        for (const Value& value : inquiry_.values())
          found[value.at] = answer_of(undoing, type_, type_, std::array{value.bits, updates_[value.at]}).bits;
        follow_order(flat_.question(), {found}, chain);
        found = chain.outputs[0];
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
    inquiry_.propose_each(
        {"updates-lost", "each wrong value is what some of its updates would leave", "", Claim::Bounded},
        [&](const Value& value) {
          if (!value.is_wrong) return Fit::Yes;
          const Bits place = fetches_ ? places_[value.element] : value.element;
          if (in_word[place / lanes] < 2) return Fit::No;
          // A report's updates are often all alike, as in a count.
          if (by_place[place].size() > kMostUpdatesTold && !inquiry_.observation().is_reported)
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
    inquiry_.propose_results(proposal, [&] {
      Column table = flat_.inputs[0];
      Column found;
      for (std::size_t i = 0; i < places_.size(); ++i) {
        found.push_back(table[places_[i]]);
        step(table, places_[i], updates_[i]);
      }
      return fetches_ ? found : table;
    });
  }

  Inquiry& inquiry_;
  const Flat& flat_;
  Type type_;
  std::string_view combines_;
  bool fetches_;
  const Column& places_;
  const Column& updates_;
  const Operation* combining_ = nullptr;
};

}  // namespace

void propose_roots(Inquiry& inquiry) {
  const Program& program = inquiry.program();
  if (inquiry.flat() == nullptr || inquiry.trees().empty() || has_root(program, {Sample, Paint})) return;
  propose_types(inquiry);
  propose_other_kinds(inquiry);
  propose_sums_of_bools(inquiry);
  if (inquiry.observation().is_reported) propose_copies(inquiry);
  propose_other_roots(inquiry);
  if (has_root(program, {Shuffle, Warp})) propose_warps(inquiry);
  if (has_root(program, {Gather, Scatter, Fetch})) propose_table_places(inquiry);
  if (!has_root(program, {Scatter, Fetch})) return;
  Atomics atomics(inquiry);
  atomics.propose_counts();
  atomics.propose_idle_lanes();
  atomics.propose_carries();
  atomics.propose_sign_tests();
  atomics.propose_limits();
  atomics.propose_new_values();
  atomics.propose_races();
}

}  // namespace lockstep::causes
