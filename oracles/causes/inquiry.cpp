#include "oracles/causes/inquiry.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "oracles/causes/machine.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/statements/pieces.hpp"

namespace lockstep::causes {
namespace {

constexpr std::size_t kLargestBatch = 4096;
constexpr std::size_t kWrongOnesFirst = 16;
constexpr std::uint64_t kMostElementsUnderRoot = 1U << 17U;
constexpr std::size_t kMostSingleNodes = 16;
constexpr std::size_t kLongestPlace = 60;

std::vector<std::uint64_t> numbers_below(std::uint64_t count) {
  std::vector<std::uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

Source source_of(const Mistake& mistake, const Value& value) {
  return mistake.source ? mistake.source(value) : Source{value.element, value.component};
}

Bits written(const Mistake& mistake, Type type, Bits bits) {
  return mistake.store ? mistake.store(type, bits) : bits;
}

bool is_wrong_nan(const Value& value) {
  return value.is_wrong && is_float(value.type) && is_nan(value.type, value.bits);
}

// The functions inside a mistake may be off by up to `slack` ULP.
Fit fit_within(const Inquiry& inquiry, const Value& value, Bits result, int slack, const auto& result_with) {
  if (inquiry.fit(value, result) == Fit::Yes) return Fit::Yes;
  for (int error = -slack; error <= slack; ++error) {
    if (error == 0 || result_with(error) != value.bits) continue;
    // Where the mistake itself does no harm, an error that happens to fit says nothing for it.
    return value.is_wrong && inquiry.accepts(value, result) && !inquiry.on_predicted ? Fit::Open : Fit::Yes;
  }
  return Fit::No;
}

}  // namespace

bool Value::is_near_enough(Bits predicted) const {
  const auto is_near = [&](Bits other) {
    return std::fabs(decode(type, bits) - decode(type, other)) <= margin;
  };
  return margin > 0 && is_near(predicted) && (!is_wrong || !is_near(right));
}

Proposal Proposal::assuming(double bits) const {
  Proposal more = *this;
  more.cost += bits;
  return more;
}

Proposal Proposal::explaining_only() const {
  Proposal same = *this;
  same.excuses = false;
  return same;
}

Proposal Proposal::in(const std::string& input) const {
  Proposal alone = assuming(1);
  alone.detail = form + ", in " + input;
  return alone;
}

Inquiry::Inquiry(const Observation& observation, const Dialect& dialect)
    : observation_(observation), dialect_(dialect) {
  for (const auto& [output, at, bits, margin] : observation.seen) {
    const Output& to = program().outputs[output];
    const std::size_t components = to.components.size();
    values_.push_back({output, at / components, static_cast<unsigned>(at % components), to.type(), bits, 0,
                       false, at, margin});
  }
  if (root_of(program()) == nullptr) {
    answer_elements();
  } else {
    observation.is_huge ? answer_huge_root() : answer_root();
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    Value& value = values_[i];
    value.right = right_.outputs[value.output][value.at];
    value.is_wrong = !accepts(value, value.bits);
    if (value.is_wrong) wrong_.push_back(i);
  }
  unpredicted_ = wrong_;
}

// Only the sighted elements are worked out, as arrays of their own.
void Inquiry::answer_elements() {
  Program picked = program();
  std::vector<Column> columns(picked.inputs.size());
  std::map<std::uint64_t, std::uint64_t> numbers;
  for (Value& value : values_) {
    const auto [entry, is_new] = numbers.emplace(value.element, numbers.size());
    value.at = (entry->second * picked.outputs[value.output].components.size()) + value.component;
    for (std::size_t n = 0; n < columns.size() && is_new; ++n) {
      for (unsigned c = 0; c < picked.inputs[n].components; ++c)
        columns[n].push_back(stored(n, value.element, c));
    }
  }
  for (Input& input : picked.inputs) {
    if (input.form != Form::Literal && input.form != Form::Scalar) input.form = Form::Array;
  }
  right_ = evaluate(picked, columns, numbers.size(), dialect_);
  for (const Output& output : program().outputs) {
    for (const Expr& tree : output.components) trees_.push_back(&tree);
  }
}

void Inquiry::answer_root() {
  Flat& flat = flat_.emplace(Flat{program(), observation_.shape, {}, observation_.table});
  flat.program.inputs.clear();
  const std::vector<Expr>& components = program().outputs[0].components;
  const Expr& root = components[0];
  if (root.operation->takes_table()) {
    flat.program.inputs.push_back(program().inputs[root.operands[0].input]);
    flat.inputs.push_back(observation_.inputs[root.operands[0].input]);
  }
  for (const Expr& operand : std::span(root.operands).subspan(flat.inputs.size())) trees_.push_back(&operand);
  const bool paints = root.operation->signature == Signature::Paint;
  for (std::size_t c = 1; c < components.size() && paints; ++c)
    trees_.push_back(&components[c].operands.back());

  Program parts{.inputs = program().inputs};
  for (const Expr* tree : trees_) {
    parts.outputs.push_back({"", {*tree}});
    flat.program.add({"", tree->type});
  }
  const std::uint64_t count = element_count(flat.shape);
  for (Column& column : evaluate(parts, observation_.inputs, count, {}).outputs)
    flat.inputs.push_back(std::move(column));
  for (std::size_t c = 0; c < components.size(); ++c) {
    std::vector<Expr>& operands = flat.program.outputs[0].components[c].operands;
    const std::size_t first = root.operation->takes_table() ? 1 : 0;
    operands[0].input = 0;
    for (std::size_t n = first; n < operands.size(); ++n)
      operands[n] = flat.program.read(n + (paints && n + 1 == operands.size() ? c : 0));
  }
  if (count > kMostElementsUnderRoot) trees_.clear();
  right_ = answer(observation_.question(), dialect_);
  if (right_.is_safe) follow(flat, right_);
  if (right_.is_safe && observation_.is_reported) allow_for_order();
}

// A model adds in one order, and the reporter's kernel in another.
void Inquiry::allow_for_order() {
  const Type type = flat_->root().type;
  if (flat_->root().operation->combines != "add" || !is_float(type)) return;
  const Column& terms = flat_->inputs[flat_->root().operation->takes_table() ? 2 : 0];
  double size = 0;
  for (const Bits term : terms) size += std::fabs(decode(type, term));
  const double margin = static_cast<double>(terms.size()) * ulp_of(type, round_to(type, size));
  for (Value& value : values_) {
    if ((right_.marks[value.element] & mark::kOrderMatters) != 0 && std::isfinite(size))
      value.margin += margin;
  }
}

void Inquiry::answer_huge_root() {
  const PieceOracle oracle(observation_.question(), dialect_);
  right_.outputs.resize(1);
  for (Value& value : values_) {
    value.at = right_.outputs[0].size();
    right_.outputs[0].push_back(oracle.piece(value.element, 1).outputs[0][0]);
  }
  right_.marks.resize(values_.size());
}

void Inquiry::follow(const Flat& flat, Expected& expected) const {
  if (!has_root(flat.program, {Signature::Fetch})) return;
  std::vector<Column> actual = expected.outputs;
  for (const Value& value : values_) actual[0][value.at] = value.bits;
  follow_order(flat.question(), actual, expected);
}

bool Inquiry::is_open(const Value& value) const {
  return (right_.marks[value.at / program().outputs[value.output].components.size()] & mark::kUndefined) != 0;
}

bool Inquiry::accepts(const Value& value, Bits bits) const {
  return is_accepted(right_, value.output, value.type, value.at, bits);
}

Bits Inquiry::stored(std::size_t input, std::uint64_t element, unsigned component) const {
  const Input& source = this->input(input);
  const Column& column = operands_->inputs[input];
  if (!observation_.is_huge || source.form != Form::Array)
    return input_value(source, column, element, component);
  return element + 1 == element_count(observation_.shape) ? column.back()
                                                          : column[element % (column.size() - 1)];
}

Bits Inquiry::loaded(std::size_t input, std::uint64_t element, unsigned component) const {
  const Input& source = program().inputs[input];
  const Bits bits = stored(input, element, component);
  return source.route == Route::Texture ? fetch_texel(source, bits) : bits;
}

Bits Inquiry::before(const Value& value) const {
  for (std::size_t n = 0; n < program().inputs.size() && value.output == 0; ++n) {
    if (program().inputs[n].in_place) return stored(n, value.element, value.component);
  }
  return observation_.poisons.empty() ? 0 : observation_.poisons[value.output];
}

Bits Inquiry::value_of(const Expr& expr, std::uint64_t element) const {
  return Machine(*this, dialect_, {}, {&element, 1}).run(expr)[0];
}

bool Inquiry::could_show(const Expr& node, const Formula& formula) {
  if (flat_ || on_predicted) return true;
  const std::uint64_t element = first_wrong()->element;
  const auto right_value = [&](const Expr& expr) {
    const auto [entry, is_new] = at_first_wrong_.try_emplace(&expr);
    return is_new ? entry->second = value_of(expr, element) : entry->second;
  };
  std::vector<Column> operands;
  for (const Expr& operand : node.operands) operands.push_back({right_value(operand)});
  const Mistake none;
  Machine machine(*this, dialect_, none, {&element, 1});
  return machine.run(formula, operands)[0] != right_value(node) || machine.is_open(0) || machine.slack() != 0;
}

bool Inquiry::wants(const Proposal& proposal) const {
  return !unpredicted_.empty() && is_standing(proposal) &&
         std::ranges::none_of(findings_, [&](const Finding& found) {
           return found.proposal.id == proposal.id && found.proposal.form == proposal.form;
         });
}

Fit Inquiry::fit(const Value& value, Bits predicted) const {
  return fit_if(same_value(value.type, predicted, value.bits) ||
                (!value.is_wrong && accepts(value, predicted)) || value.is_near_enough(predicted));
}

std::vector<Fit> Inquiry::fits_of(const Mistake& mistake, std::span<const std::size_t> chosen) const {
  std::vector<Fit> fits(chosen.size(), Fit::Open);
  struct Batch {
    std::vector<std::size_t> places;
    std::vector<std::uint64_t> elements;
  };
  std::map<const Expr*, Batch> batches;
  for (std::size_t k = 0; k < chosen.size(); ++k) {
    const Value& value = values_[chosen[k]];
    const Source source = source_of(mistake, value);
    if (source.kind == Source::Kind::Unwritten) fits[k] = fit_if(value.bits == before(value));
    if (source.kind != Source::Kind::Written) continue;
    Batch& batch = batches[&program().outputs[value.output].components[source.component]];
    batch.places.push_back(k);
    batch.elements.push_back(source.element);
  }
  for (const auto& [tree, batch] : batches) {
    Machine machine(*this, dialect_, mistake, batch.elements);
    const Column results = machine.run(*tree);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Value& value = values_[chosen[batch.places[i]]];
      const auto result_with = [&](int error) {
        return written(mistake, value.type,
                       Machine(*this, dialect_, mistake, {&batch.elements[i], 1}, error).run(*tree)[0]);
      };
      Fit& found = fits[batch.places[i]] =
          fit_within(*this, value, written(mistake, value.type, results[i]), machine.slack(), result_with);
      // The oracle's own answer there is one among several, so in a run it is no evidence even if it fits.
      // Nor is a NaN in a report, which the zeros that stand in for unknown operands give too readily.
      if (machine.is_open(i) && (found == Fit::No || !observation_.is_reported || is_wrong_nan(value)))
        found = Fit::Open;
      if (found == Fit::No && !on_predicted) return fits;
    }
  }
  return fits;
}

// `fits` has one for each value that no form has given yet.
void Inquiry::take_predicted(std::span<const Fit> fits) {
  std::vector<std::size_t> rest;
  for (std::size_t n = 0; n < fits.size(); ++n)
    fits[n] == Fit::Yes ? on_predicted(unpredicted_[n]) : rest.push_back(unpredicted_[n]);
  unpredicted_ = std::move(rest);
}

void Inquiry::swap_operands(Inquiry& probe) {
  std::swap(operands_, probe.operands_);
  // Column by column, since models hold references to them.
  if (flat_) std::ranges::swap_ranges(flat_->inputs, probe.flat_->inputs);
}

void Inquiry::keep(Finding finding, const Prediction& prediction) {
  for (Inquiry* probe : probes) {
    swap_operands(*probe);
    finding.predictions.push_back(prediction ? prediction(probe->values_[0]) : std::nullopt);
    swap_operands(*probe);
  }
  findings_.push_back(std::move(finding));
}

bool Inquiry::has_its_story(const Proposal& proposal, const Mistake& mistake) const {
  const Events needs = fault_model(proposal.id).needs;
  if (needs == 0) return true;
  std::vector<std::uint64_t> elements = numbers_below(flat_ ? element_count(flat_->shape) : 0);
  for (std::size_t n = 0; n < wrong_.size() && !flat_; ++n) elements.push_back(values_[wrong_[n]].element);
  return std::ranges::any_of(trees_, [&](const Expr* tree) {
    return (Machine(*this, dialect_, mistake, elements).events_in(*tree) & needs) != 0;
  });
}

void Inquiry::propose(const Proposal& proposal, const Mistake& mistake) {
  if (trees_.empty() || !wants(proposal)) return;
  if (flat_) {
    if (mistake.source || mistake.store) return;
    const std::size_t found = findings_.size();
    propose_root(proposal, [&](Flat& flat) {
      const std::vector<std::uint64_t> elements = numbers_below(element_count(flat.shape));
      Machine machine(*this, dialect_, mistake, elements);
      for (std::size_t n = 0; n < trees_.size(); ++n)
        flat.inputs[flat.inputs.size() - trees_.size() + n] = machine.run(*trees_[n]);
      // For a probe, it is worth knowing that nothing changes.
      return (flat.inputs != flat_->inputs || operands_ != &observation_) &&
             std::ranges::none_of(elements, [&](std::uint64_t i) { return machine.is_open(i); });
    });
    if (findings_.size() > found) findings_.back().has_its_story = has_its_story(proposal, mistake);
    return;
  }
  if (on_predicted) {
    take_predicted(fits_of(mistake, unpredicted_));
    return;
  }
  // Nearly every model fails on the first wrong value, and most others on the next few.
  const std::span<const std::size_t> wrong(wrong_);
  for (const auto chosen :
       {wrong.first(1), wrong.first(std::min(wrong.size(), kWrongOnesFirst)).subspan(1)}) {
    if (std::ranges::count(fits_of(mistake, chosen), Fit::No) != 0) return;
  }
  Finding finding{proposal};
  for (std::size_t first = 0, size = 64; first < values_.size();
       first += size, size = std::min(size * 8, kLargestBatch)) {
    std::vector<std::size_t> chosen(std::min(size, values_.size() - first));
    std::iota(chosen.begin(), chosen.end(), first);
    const std::vector<Fit> fits = fits_of(mistake, chosen);
    if (std::ranges::count(fits, Fit::No) != 0) return;
    finding.fits.insert(finding.fits.end(), fits.begin(), fits.end());
  }
  finding.has_its_story = has_its_story(proposal, mistake);
  keep(std::move(finding), [&](const Value& value) -> std::optional<Bits> {
    const Source source = source_of(mistake, value);
    if (source.kind != Source::Kind::Written) return std::nullopt;
    Machine machine(*this, dialect_, mistake, {&source.element, 1});
    const Bits result = machine.run(program().outputs[value.output].components[source.component])[0];
    return machine.is_open(0) ? std::nullopt : std::optional(written(mistake, value.type, result));
  });
}

void Inquiry::propose_each(const Proposal& proposal, const std::function<Fit(const Value&)>& fit,
                           const Prediction& prediction) {
  if (!wants(proposal)) return;
  if (on_predicted) {
    std::vector<Fit> fits;
    for (const std::size_t n : unpredicted_) fits.push_back(fit(values_[n]));
    take_predicted(fits);
    return;
  }
  if (fit(*first_wrong()) == Fit::No) return;
  Finding finding{proposal};
  for (const Value& value : values_) {
    if (finding.fits.emplace_back(fit(value)) == Fit::No) return;
  }
  keep(std::move(finding), prediction);
}

void Inquiry::propose_values(const Proposal& proposal, const Prediction& prediction) {
  propose_each(
      proposal,
      [&](const Value& value) {
        const std::optional<Bits> predicted = prediction(value);
        return predicted ? fit(value, *predicted) : Fit::Open;
      },
      prediction);
}

void Inquiry::propose_root(const Proposal& proposal, const std::function<bool(Flat&)>& change,
                           const std::function<Bits(Bits)>& finish) {
  if (!flat_ || !wants(proposal)) return;
  const auto answered = [&]() -> std::optional<Expected> {
    Flat flat = *flat_;
    if (!change(flat)) return std::nullopt;
    Expected expected = answer(flat.question(), {});
    if (!expected.is_safe) return std::nullopt;
    if (finish) {
      for (Bits& bits : expected.outputs[0]) bits = finish(bits);
      for (auto& [at, other] : expected.latitudes[0].others) other.bits = finish(other.bits);
    } else {
      follow(flat, expected);
    }
    return expected;
  };
  const auto is_open_in = [](const Expected& expected, const Value& value) {
    return (expected.marks[value.element] & mark::kUndefined) != 0;
  };
  const std::optional<Expected> predicted = answered();
  if (!predicted) return;
  propose_each(
      proposal,
      [&](const Value& value) {
        if (is_accepted(*predicted, 0, value.type, value.at, value.bits) ||
            value.is_near_enough(predicted->outputs[0][value.at]))
          return Fit::Yes;
        return is_open_in(*predicted, value) ? Fit::Open : Fit::No;
      },
      [&](const Value& value) {
        const std::optional<Expected> other = answered();
        return other && !is_open_in(*other, value) ? std::optional(other->outputs[0][value.at])
                                                   : std::nullopt;
      });
}

void Inquiry::propose_results(const Proposal& proposal, const std::function<Column()>& results) {
  if (!wants(proposal)) return;
  const Column predicted = results();
  propose_each(
      proposal, [&](const Value& value) { return fit(value, predicted[value.at]); },
      [&](const Value& value) { return results()[value.at]; });
}

void propose_all(Inquiry& inquiry) {
  for (const auto propose :
       {propose_formulas, propose_patterns, propose_rewrites, propose_bounds, propose_loose_claims,
        propose_constants, propose_loads, propose_packings, propose_places, propose_folds, propose_roots,
        propose_textures, propose_printing})
    propose(inquiry);
}

std::vector<Nodes> groups_of(const Nodes& nodes, const std::function<bool(const Expr&)>& shows) {
  std::vector<Nodes> groups;
  std::size_t singles = 0;
  for (const Expr* node : nodes) {
    if (!shows(*node)) continue;
    for (const unsigned shared : {0U, 1U, 2U, 3U, 4U}) {
      Nodes group = nodes;
      std::erase_if(group, [&](const Expr* other) {
        return ((shared & 1U) != 0 && operand_type(*other) != operand_type(*node)) ||
               ((shared & 2U) != 0 && other->operation != node->operation) || (shared == 4 && other != node);
      });
      if (std::ranges::count(groups, group) == 0) groups.push_back(std::move(group));
    }
    if (++singles == kMostSingleNodes) break;
  }
  return groups;
}

Nodes nodes_of(const Inquiry& inquiry) {
  Nodes nodes;
  for (const Expr* tree : inquiry.trees()) {
    for_each_node(*tree, [&](const Expr& node) {
      if (node.operation != nullptr) nodes.push_back(&node);
    });
  }
  return nodes;
}

double cost_of_detour(const Inquiry& inquiry, Type from, Type through) {
  bool is_shown = false;
  for (const Expr* tree : inquiry.trees())
    for_each_node(*tree, [&](const Expr& node) { is_shown |= node.type == through; });
  if (is_shown) return 0;
  // C, and most code generators, fall back on a word.
  if (size_of(through) < 4) return 5;
  const bool flips = is_integer(from) && is_integer(through) && size_of(from) >= 4 &&
                     is_signed_integer(from) != is_signed_integer(through);
  return (flips ? 1 : 0) + (size_of(through) == 8 && size_of(from) < 8 ? 1 : 0);
}

std::string place_of(const Nodes& group, const Inquiry& inquiry) {
  if (group.size() != 1) return ", at " + std::to_string(group.size()) + " nodes";
  if (inquiry.trees() == group && size_of(*group[0]) == 1) return "";
  const std::string text = to_text(*group[0], inquiry.program());
  return ", at " + (text.size() > kLongestPlace ? text.substr(0, kLongestPlace) + "..." : text);
}

}  // namespace lockstep::causes
