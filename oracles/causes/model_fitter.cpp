#include "oracles/causes/model_fitter.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "oracles/causes/flat.hpp"
#include "oracles/causes/machine.hpp"
#include "oracles/expressions/texture.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/pieces.hpp"

namespace lockstep::causes {
namespace {

constexpr std::size_t kLargestBatch = 4096;
constexpr std::size_t kWrongOnesFirst = 16;
constexpr std::uint64_t kMostElementsOfOperands = 1U << 17U;

Source source_of(const Mistake& mistake, const Value& value) {
  return mistake.source ? mistake.source(value) : Source{value.element, value.component};
}

Bits written(const Mistake& mistake, Type type, Bits bits) {
  return mistake.store ? mistake.store(type, bits) : bits;
}

// A model adds in one order, and the kernel in another. Or its inner operations err otherwise.
double width_of_interval(const Accepted& accepted, std::uint64_t at) {
  const Marks marks = accepted.marks[at / accepted.components];
  if (!is_float(accepted.type) || mark::is_open(marks) || (marks & mark::kReasons) == 0) return 0;
  const ValueRange hull = accepted.hull_at(at);
  return std::isfinite(hull.most() - hull.least()) ? hull.most() - hull.least() : 0;
}

// A model may have worked in another type of the same size. An interval of that is none of this one.
void take_bits_as(Type type, Accepted& accepted) {
  if (std::exchange(accepted.type, type) == type) return;
  std::erase_if(accepted.others, [](const Accepted::Other& other) { return !other.range.is_single(); });
  for (auto& [at, range] : accepted.others) range = ValueRange::of(type, range.low());
}

bool is_wrong_nan(const Value& value) {
  return value.is_wrong && is_float(value.type) && is_nan(value.type, value.bits);
}

// The functions inside a mistake may be off by up to `slack` ULP.
Fit fit_within(const ModelFitter& fitter, const Value& value, Bits result, int slack,
               const auto& result_with) {
  if (fitter.fit(value, result) == Fit::Yes) return Fit::Yes;
  for (int error = -slack; error <= slack; ++error) {
    if (error == 0 || result_with(error) != value.bits) continue;
    // Where the mistake itself does no harm, an error that happens to fit says nothing for it.
    return value.is_wrong && fitter.accepts(value, result) && !fitter.on_predicted ? Fit::Open : Fit::Yes;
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

ModelFitter::ModelFitter(const Observation& observation, const Dialect& dialect)
    : observation_(observation), dialect_(dialect), statement_(modelled_statement(observation.trial)) {
  for (const auto& [output, at, bits, margin] : observation.seen) {
    const Output& to = program().outputs[output];
    const std::size_t components = to.components.size();
    values_.push_back({output, at / components, static_cast<unsigned>(at % components), to.type(), bits, 0,
                       false, at, margin});
  }
  if (is_by_element_) {
    answer_elements();
  } else if (observation.is_huge) {
    answer_huge_statement();
  } else {
    right_ = answer(trial(), dialect_);
    if (statement_ != nullptr) answer_statement();
  }
  for (std::size_t i = 0; i < values_.size(); ++i) {
    Value& value = values_[i];
    value.right = right_.outputs[value.output].right[value.at];
    value.margin += width_of_interval(right_.outputs[value.output], value.at);
    value.is_wrong = !accepts(value, value.bits);
    if (value.is_wrong) wrong_.push_back(i);
  }
  unpredicted_ = wrong_;
}

// Only the sighted elements are worked out, as arrays of their own.
void ModelFitter::answer_elements() {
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

void ModelFitter::answer_statement() {
  for (const Expr& operand : statement_->element_operands()) trees_.push_back(&operand);
  flat_ = with_operands_worked_out(trial());
  if (trial().count() > kMostElementsOfOperands) trees_.clear();
  follow(*flat_, right_);
}

void ModelFitter::answer_huge_statement() {
  const PieceOracle oracle(trial(), dialect_);
  Column right;
  for (Value& value : values_) {
    value.at = right.size();
    right.push_back(oracle.piece(value.element, 1).outputs[0].right[0]);
  }
  right_ = {{Accepted::exactly(statement_->result.type, std::move(right))}};
}

void ModelFitter::follow(const Trial& flat, Expected& expected) const {
  if (!is_judged_as_a_whole(flat.program)) return;
  std::vector<Column> actual = expected.right_values();
  for (const Value& value : values_) actual[0][value.at] = value.bits;
  follow_order(flat, actual, expected);
}

bool ModelFitter::is_open(const Value& value) const { return mark::is_open(marks_of(value)); }

Marks ModelFitter::marks_of(const Value& value) const {
  const Accepted& output = right_.outputs[value.output];
  return output.marks[value.at / output.components];
}

bool ModelFitter::accepts(const Value& value, Bits bits) const {
  return right_.outputs[value.output].accepts(value.at, bits);
}

Bits ModelFitter::stored(std::size_t input, std::uint64_t element, unsigned component) const {
  const Input& source = this->input(input);
  const Column& column = operands_->trial.inputs[input];
  if (!observation_.is_huge || source.form != Form::Array)
    return input_value(source, column, element, component);
  return element + 1 == trial().count() ? column.back() : column[element % (column.size() - 1)];
}

Bits ModelFitter::loaded(std::size_t input, std::uint64_t element, unsigned component) const {
  const Input& source = program().inputs[input];
  const Bits bits = stored(input, element, component);
  return source.route == Route::Texture ? fetch_texel(source, bits) : bits;
}

Bits ModelFitter::before(const Value& value) const {
  for (std::size_t n = 0; n < program().inputs.size() && value.output == 0; ++n) {
    if (is_by_element_ && trial().lies_in_output(n)) return stored(n, value.element, value.component);
  }
  return observation_.poisons.empty() ? 0 : observation_.poisons[value.output];
}

Bits ModelFitter::value_of(const Expr& expr, std::uint64_t element) const {
  return Machine(*this, dialect_, {}, {&element, 1}).run(expr)[0];
}

bool ModelFitter::could_show(const Expr& node, const Formula& formula) {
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

bool ModelFitter::wants(const Proposal& proposal) const {
  return !unpredicted_.empty() && is_candidate(proposal) &&
         std::ranges::none_of(findings_, [&](const Finding& found) {
           return found.proposal.id == proposal.id && found.proposal.form == proposal.form;
         });
}

Fit ModelFitter::fit(const Value& value, Bits predicted) const {
  return fit_if(same_value(value.type, predicted, value.bits) ||
                (!value.is_wrong && accepts(value, predicted)) || value.is_near_enough(predicted));
}

std::vector<Fit> ModelFitter::fits_of(const Mistake& mistake, std::span<const std::size_t> chosen) const {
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
void ModelFitter::take_predicted(std::span<const Fit> fits) {
  std::vector<std::size_t> rest;
  for (std::size_t n = 0; n < fits.size(); ++n)
    fits[n] == Fit::Yes ? on_predicted(unpredicted_[n]) : rest.push_back(unpredicted_[n]);
  unpredicted_ = std::move(rest);
}

void ModelFitter::swap_operands(ModelFitter& probe) {
  std::swap(operands_, probe.operands_);
  // Column by column, since models hold references to them.
  if (flat_) std::ranges::swap_ranges(flat_->inputs, probe.flat_->inputs);
}

void ModelFitter::keep(Finding finding, const Prediction& prediction) {
  for (ModelFitter* probe : probes) {
    swap_operands(*probe);
    finding.predictions.push_back(prediction ? prediction(probe->values_[0]) : std::nullopt);
    swap_operands(*probe);
  }
  findings_.push_back(std::move(finding));
}

bool ModelFitter::meets_its_condition(const Proposal& proposal, const Mistake& mistake) const {
  const Events needs = fault_model(proposal.id).needs;
  if (needs == 0) return true;
  std::vector<std::uint64_t> elements = run_of(0, flat_ ? flat_->count() : 0);
  for (std::size_t n = 0; n < wrong_.size() && !flat_; ++n) elements.push_back(values_[wrong_[n]].element);
  return std::ranges::any_of(trees_, [&](const Expr* tree) {
    return (Machine(*this, dialect_, mistake, elements).events_in(*tree) & needs) != 0;
  });
}

void ModelFitter::propose(const Proposal& proposal, const Mistake& mistake) {
  if (trees_.empty() || !wants(proposal)) return;
  if (flat_) {
    if (mistake.source || mistake.store) return;
    const std::size_t found = findings_.size();
    propose_statement(proposal, [&](Trial& flat) {
      const std::vector<std::uint64_t> elements = run_of(0, flat.count());
      Machine machine(*this, dialect_, mistake, elements);
      for (std::size_t n = 0; n < trees_.size(); ++n)
        flat.inputs[flat.inputs.size() - trees_.size() + n] = machine.run(*trees_[n]);
      // For a probe, it is worth knowing that nothing changes.
      return (flat.inputs != flat_->inputs || operands_ != &observation_) &&
             std::ranges::none_of(elements, [&](std::uint64_t i) { return machine.is_open(i); });
    });
    if (findings_.size() > found)
      findings_.back().meets_its_condition = meets_its_condition(proposal, mistake);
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
  finding.meets_its_condition = meets_its_condition(proposal, mistake);
  keep(std::move(finding), [&](const Value& value) -> std::optional<Bits> {
    const Source source = source_of(mistake, value);
    if (source.kind != Source::Kind::Written) return std::nullopt;
    Machine machine(*this, dialect_, mistake, {&source.element, 1});
    const Bits result = machine.run(program().outputs[value.output].components[source.component])[0];
    return machine.is_open(0) ? std::nullopt : std::optional(written(mistake, value.type, result));
  });
}

void ModelFitter::propose_each(const Proposal& proposal, const std::function<Fit(const Value&)>& fit,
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

void ModelFitter::propose_values(const Proposal& proposal, const Prediction& prediction) {
  propose_each(
      proposal,
      [&](const Value& value) {
        const std::optional<Bits> predicted = prediction(value);
        return predicted ? fit(value, *predicted) : Fit::Open;
      },
      prediction);
}

void ModelFitter::propose_statement(const Proposal& proposal, const std::function<bool(Trial&)>& change,
                                    const std::function<Bits(Bits)>& finish) {
  if (!flat_ || !wants(proposal)) return;
  const auto answered = [&]() -> std::optional<Expected> {
    Trial flat = *flat_;
    if (!change(flat)) return std::nullopt;
    declare_anew(flat);
    Expected expected = answer(flat, {});
    if (!expected.is_safe) return std::nullopt;
    if (finish) {
      Accepted& output = expected.outputs[0];
      output.type = statement_->result.type;
      for (Bits& bits : output.right) bits = finish(bits);
      for (auto& [at, range] : output.others)
        range = ValueRange::between(output.type, finish(range.low()), finish(range.high()));
    } else {
      follow(flat, expected);
      take_bits_as(statement_->result.type, expected.outputs[0]);
    }
    return expected;
  };
  const auto is_open_in = [](const Expected& expected, const Value& value) {
    return !expected.outputs[0].is_judged(value.element);
  };
  const std::optional<Expected> predicted = answered();
  if (!predicted) return;
  propose_each(
      proposal,
      [&](const Value& value) {
        if (predicted->outputs[0].accepts(value.at, value.bits) ||
            value.is_near_enough(predicted->outputs[0].right[value.at]))
          return Fit::Yes;
        return is_open_in(*predicted, value) ? Fit::Open : Fit::No;
      },
      [&](const Value& value) {
        const std::optional<Expected> other = answered();
        return other && !is_open_in(*other, value) ? std::optional(other->outputs[0].right[value.at])
                                                   : std::nullopt;
      });
}

void ModelFitter::propose_results(const Proposal& proposal, const std::function<Column()>& results) {
  if (!wants(proposal)) return;
  const Column predicted = results();
  propose_each(
      proposal, [&](const Value& value) { return fit(value, predicted[value.at]); },
      [&](const Value& value) { return results()[value.at]; });
}

void propose_all(ModelFitter& fitter) {
  if (!fitter.is_by_element() && fitter.statement() == nullptr) return;
  for (const auto propose :
       {propose_formulas, propose_patterns, propose_rewrites, propose_bounds, propose_loose_claims,
        propose_constants, propose_loads, propose_packings, propose_places, propose_folds, propose_statements,
        propose_textures, propose_printing})
    propose(fitter);
}

}  // namespace lockstep::causes
