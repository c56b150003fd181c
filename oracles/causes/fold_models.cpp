// Mistakes in reductions and scans.

#include <algorithm>
#include <utility>

#include "oracles/causes/flat.hpp"
#include "oracles/causes/model_fitter.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/folds/accumulator.hpp"
#include "oracles/programs/pieces.hpp"

namespace lockstep::causes {
namespace {

using Number = std::uint64_t;

constexpr Number kSmallestChunk = 256;
constexpr Number kLargestTile = 1U << 14U;

// How a line is walked. A part that is left out works.
struct Walk {
  std::function<unsigned(const Column& line, Number k)> times;  // that an element is taken
  std::optional<Bits> start;
  Number restart = 0;            // the tile after which the total is lost,
  bool keeps_last_tile = false;  // but for that of the tile itself
};

class Fold {
 public:
  explicit Fold(ModelFitter& fitter)
      : fitter_(fitter),
        flat_(*fitter.flat()),
        operation_(*statement_of(flat_).operation),
        type_(statement_of(flat_).type()),
        lines_(lines_of(statement_of(flat_), flat_.shape())) {}

  void propose_ends() {
    propose("element-repeated", "the last element is taken twice",
            [](Number n, Number k) { return k + 1 == n ? 2 : 1; });
    propose("element-repeated", "the first element is taken twice",
            [](Number, Number k) { return k == 0 ? 2 : 1; });
    propose("element-dropped", "the last element is left out",
            [](Number n, Number k) { return k + 1 == n ? 0 : 1; });
    propose("element-dropped", "the first element is left out",
            [](Number, Number k) { return k == 0 ? 0 : 1; });
    if (is_float(type_))
      propose_walk({"nan-handling", "NaNs are passed over"},
                   {[&](const Column& line, Number k) { return is_nan(type_, line[k]) ? 0 : 1; }});
  }

  void propose_tiles() {
    for (const Number tile : tiles()) {
      const std::string size = std::to_string(tile);
      // Few kernels have tiles narrower than a warp, and a tile longer than the line is only a guess.
      const double cost = 2 + (tile < kWarpSize ? 1 : 0) + (tile > lines_.length ? 2 : 0);
      propose(
          "element-dropped", "the elements after the last whole " + size + " are left out",
          [=](Number n, Number k) { return k < n / tile * tile ? 1 : 0; }, cost);
      propose(
          "element-dropped", "only the first " + size + " elements are taken",
          [=](Number, Number k) { return k < tile ? 1 : 0; }, cost);
      propose(
          "element-dropped", "the last of each " + size + " elements is left out",
          [=](Number, Number k) { return (k + 1) % tile == 0 ? 0 : 1; }, cost);
      propose(
          "element-repeated", "tiles of " + size + " overlap by one element",
          [=](Number, Number k) { return k % tile == 0 && k != 0 ? 2 : 1; }, cost);
      propose(
          "element-repeated", "the last tile of " + size + " is filled up with the last element",
          [=](Number n, Number k) { return static_cast<unsigned>(k + 1 == n ? tile - (k % tile) : 1); },
          cost);
      if (operation_.kind == &kinds::reduce) continue;
      propose_walk(
          Proposal{"scan-carry-lost", "it starts afresh every " + size + " elements"}.assuming(cost - 2),
          {.restart = tile});
      propose_walk(
          Proposal{"scan-carry-lost", "each tile of " + size + " gets only the total of the one before"}
              .assuming(cost - 1),
          {.restart = tile, .keeps_last_tile = true});
    }
  }

  void propose_starts() {
    if (gives_place()) return;
    propose_walk({"wrong-identity", "it starts from 0"}, {.start = 0});
    propose_walk(Proposal{"wrong-identity", "it starts from 1"}.assuming(type_ == Type::Bool ? 0 : 4),
                 {.start = converted(Type::U8, type_, 1)});
    if (!is_float(type_) || !is_among(operation_.combines, "min max")) return;
    const Format& format = format_of(type_);
    propose_walk({"wrong-identity", "it starts from the least positive normal float"},
                 {.start = Bits{1} << format.fraction_bits});
    propose_walk({"wrong-identity", "it starts from a finite float"},
                 {.start = format.largest | (operation_.combines == "max" ? format.sign : 0)});
  }

  void propose_orders() {
    if (gives_place()) {
      const auto backwards = [&](Column line) {
        std::ranges::reverse(line);
        return Column{line.size() - 1 - walked(line, {})[0]};
      };
      propose_lines({"tie-takes-last", "the last of the best is chosen"}, backwards);
      propose_lines({"fold-order", "the order is reversed, so the last of the best is found first"},
                    backwards);
    }
    if (operation_.combines != "compose") return;
    std::vector<Number> sizes = tiles();
    sizes.insert(sizes.begin(), 1);
    for (const Number tile : sizes) {
      for (const unsigned swaps : {3U, 1U, 2U}) {
        const std::string text =
            std::array{"", "the total so far is applied after", "totals are gathered backwards, among",
                       "the order is reversed among"}
                .at(swaps);
        propose_lines({"fold-order", text + " tiles of " + std::to_string(tile)},
                      [&](const Column& line) { return commuted(line, tile, swaps); });
      }
      for (Number chunk = std::max(2 * tile, kSmallestChunk); chunk <= largest_tile(); chunk *= 2) {
        propose_lines(
            {"fold-order", "tiles of " + std::to_string(tile) + " are reversed in the total of each " +
                               std::to_string(chunk) + " elements"},
            [&](const Column& line) { return in_two_passes(line, chunk, tile); });
      }
    }
  }

  // Each partial sum is rounded, where a tree of them would have been exact or nearer.
  void propose_accumulators() {
    if (operation_.combines != "add") return;
    for (const Type held : {Type::F64, Type::F32, Type::F16, Type::BF16}) {
      if (is_float(type_) ? size_of(held) > size_of(type_) || held == Type::F64 : size_of(held) < 4) continue;
      propose_lines(Proposal{is_float(type_) ? "narrower-type" : "integer-through-float",
                             "the running sum is held in " + name_of(held)}
                        .assuming(held == type_ ? 0 : 1 + cost_of_detour(fitter_, type_, held)),
                    [&](const Column& line) {
                      Bits sum = 0;
                      return gathered(
                          line.size(),
                          [&](Number k) {
                            sum = round_to(held,
                                           decode(held, sum) + decode(held, converted(type_, held, line[k])));
                          },
                          [&] { return converted(held, type_, sum); });
                    });
    }
  }

 private:
  [[nodiscard]] bool is_inclusive_scan() const {
    return operation_.kind == &kinds::scan && !is_exclusive(operation_);
  }

  [[nodiscard]] bool gives_place() const { return operation_.combines.starts_with("arg"); }

  // One beyond the line's length does for a report. In a run, a longer line may follow.
  [[nodiscard]] Number largest_tile() const {
    return fitter_.observation().is_reported ? std::min(2 * lines_.length, kLargestTile) : kLargestTile;
  }

  [[nodiscard]] std::vector<Number> tiles() const {
    std::vector<Number> sizes;
    for (Number tile = 2; tile <= largest_tile(); tile *= 2) sizes.push_back(tile);
    return sizes;
  }

  // A line's results, from the steps along it and the total at any moment.
  [[nodiscard]] Column gathered(Number length, const std::function<void(Number)>& take,
                                const std::function<Bits()>& total) const {
    Column results;
    for (Number k = 0; k < length; ++k) {
      if (is_exclusive(operation_)) results.push_back(total());
      take(k);
      if (is_inclusive_scan()) results.push_back(total());
    }
    return operation_.kind == &kinds::reduce ? Column{total()} : results;
  }

  [[nodiscard]] Column walked(const Column& line, const Walk& walk) const {
    const Accumulator fresh(operation_.combines, type_);
    Accumulator so_far = fresh;
    Accumulator tile = fresh;
    if (walk.start) so_far.add(*walk.start);
    Column places;
    bool is_due = false;
    const auto restart = [&] {
      if (!std::exchange(is_due, false)) return;
      so_far = walk.keeps_last_tile ? tile : fresh;
      tile = fresh;
    };
    const auto take = [&](Number k) {
      restart();
      for (unsigned times = walk.times ? walk.times(line, k) : 1; times > 0; --times) {
        so_far.add(line[k]);
        if (gives_place()) places.push_back(k);
      }
      if (walk.keeps_last_tile) tile.add(line[k]);
      is_due = walk.restart != 0 && (k + 1) % walk.restart == 0;
    };
    return gathered(line.size(), take, [&] {
      if (is_exclusive(operation_)) restart();
      return places.empty() ? so_far.total().bits : places[so_far.total().bits];
    });
  }

  // Bit 0 of `swaps` puts the earlier tiles' total on the wrong side of a result, and bit 1 of the next
  // total.
  [[nodiscard]] Column commuted(const Column& line, Number tile, unsigned swaps) const {
    const Accumulator fresh(operation_.combines, type_);
    const auto joined = [&](Bits earlier, Bits later, bool swapped) {
      Accumulator both = fresh;
      both.add(swapped ? later : earlier);
      both.add(swapped ? earlier : later);
      return both.total().bits;
    };
    Bits carry = fresh.total().bits;
    Accumulator own = fresh;
    Number taken = 0;
    const auto pass_on = [&] {
      if (taken == tile) carry = joined(carry, std::exchange(own, fresh).total().bits, (swaps & 2U) != 0);
      taken %= tile;
    };
    const auto take = [&](Number k) {
      pass_on();
      own.add(line[k]);
      ++taken;
    };
    return gathered(line.size(), take, [&] {
      if (is_exclusive(operation_)) pass_on();
      return joined(carry, own.total().bits, (swaps & 1U) != 0);
    });
  }

  // The first pass gives each chunk's total, and the second starts each chunk from the total of those before
  // it.
  [[nodiscard]] Column in_two_passes(const Column& line, Number chunk, Number tile) const {
    const auto backwards = [&](std::span<const Bits> values) {
      Accumulator total(operation_.combines, type_);
      for (Number n = (values.size() + tile - 1) / tile; n-- > 0;) {
        for (const Bits value : values.subspan(n * tile, std::min(tile, values.size() - (n * tile))))
          total.add(value);
      }
      return total;
    };
    Column totals;
    for (Number first = 0; first < line.size(); first += chunk)
      totals.push_back(
          backwards(std::span(line).subspan(first, std::min(chunk, line.size() - first))).total().bits);
    if (operation_.kind == &kinds::reduce) return {backwards(totals).total().bits};
    Column results;
    Accumulator so_far = backwards({});
    for (Number k = 0; k < line.size(); ++k) {
      if (k % chunk == 0) so_far = backwards(std::span(totals).first(k / chunk));
      const Bits before = so_far.total().bits;
      so_far.add(line[k]);
      results.push_back(is_inclusive_scan() ? so_far.total().bits : before);
    }
    return results;
  }

  // `times` takes the line's length and an element's place in it.
  void propose(std::string_view id, const std::string& text,
               const std::function<unsigned(Number, Number)>& times, double cost = 0) {
    propose_walk(Proposal{id, text}.assuming(cost),
                 {[&](const Column& line, Number k) { return times(line.size(), k); }});
  }

  void propose_walk(const Proposal& proposal, const Walk& walk) {
    propose_lines(proposal, [&](const Column& line) { return walked(line, walk); });
  }

  // Only the lines that were sighted are worked out, and only until one does not fit.
  void propose_lines(const Proposal& proposal, const std::function<Column(const Column&)>& results_of_line) {
    const bool reduces = operation_.kind == &kinds::reduce;
    const auto place_in_line = [&](const Value& value) {
      return reduces ? 0 : value.element / lines_.step % lines_.length;
    };
    const auto start_of_line = [&](const Value& value) {
      return reduces ? lines_.start(value.element) : value.element - (place_in_line(value) * lines_.step);
    };
    const auto results_from = [&](Number first) {
      Column line(lines_.length);
      for (Number i = 0; i < line.size(); ++i) line[i] = flat_.inputs[0][first + (i * lines_.step)];
      return results_of_line(line);
    };
    std::map<Number, Column> results;
    fitter_.propose_each(
        proposal,
        [&](const Value& value) {
          const auto [entry, is_new] = results.try_emplace(start_of_line(value));
          if (is_new) entry->second = results_from(entry->first);
          return fitter_.fit(value, entry->second[place_in_line(value)]);
        },
        [&](const Value& value) { return results_from(start_of_line(value))[place_in_line(value)]; });
  }

  ModelFitter& fitter_;
  const Trial& flat_;
  const Operation& operation_;
  Type type_;
  Lines lines_;
};

// Too long to walk, but a PieceOracle has the sum of any range.
void propose_huge(ModelFitter& fitter) {
  const Trial& seen = fitter.trial();
  const Operation& operation = *fitter.statement()->operation;
  const Lines lines = lines_of(*fitter.statement(), seen.shape());
  const Dialect exact;
  const PieceOracle oracle(seen, exact);
  const bool reduces = operation.kind == &kinds::reduce;
  for (const unsigned bits : {32U, 31U}) {
    const std::string power = "2^" + std::to_string(bits);
    const auto propose_sums = [&](const std::string& text, const std::function<Bits(Number)>& sum_before) {
      if (operation.combines != "add" || lines.step != 1) return;
      fitter.propose_each({"index-wraps", text + power}, [&](const Value& value) {
        const Number first = (reduces ? value.element : value.element / lines.length) * lines.length;
        return fitter.fit(
            value, (sum_before(reduces ? first + lines.length : value.element + 1) - sum_before(first)) &
                       mask_of(value.type));
      });
    };
    const Number limit = Number{1} << bits;
    const Number count = seen.count();
    if (count <= limit) continue;
    propose_sums("elements are numbered modulo ", [&](Number e) {
      return (e / limit * oracle.sum_before(limit)) + oracle.sum_before(e % limit);
    });
    propose_sums("no element is taken from number ",
                 [&](Number e) { return oracle.sum_before(std::min(e, limit)); });
    propose_sums("the count is taken modulo ",
                 [&](Number e) { return oracle.sum_before(std::min(e, count % limit)); });
  }
}

void propose_narrow_places(ModelFitter& fitter) {
  if (!fitter.statement()->operation->combines.starts_with("arg")) return;
  for (const Type held : {Type::I32, Type::U32, Type::I16, Type::U16, Type::I8, Type::U8}) {
    fitter.propose_values(
        Proposal{"index-wraps", "the place is held in " + name_of(held)}.assuming(size_of(held) < 4 ? 2 : 0),
        [&](const Value& value) { return converted(held, value.type, value.right & mask_of(held)); });
  }
}

}  // namespace

void propose_folds(ModelFitter& fitter) {
  if (!fitter.is_fold()) return;
  propose_narrow_places(fitter);
  if (fitter.flat() == nullptr) {
    propose_huge(fitter);
    return;
  }
  // These models would combine the bits of numbers, where `any` and `all` take their truth.
  const Statement& statement = statement_of(*fitter.flat());
  if (statement.result.type == Type::Bool && statement.type() != Type::Bool) return;
  Fold fold(fitter);
  fold.propose_ends();
  // Each form walks the whole line, and the rest have hundreds.
  if (fitter.trees().empty()) return;
  fold.propose_tiles();
  fold.propose_starts();
  fold.propose_orders();
  fold.propose_accumulators();
}

}  // namespace lockstep::causes
