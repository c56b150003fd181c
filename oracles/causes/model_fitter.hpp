#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "oracles/causes/catalogue.hpp"
#include "oracles/causes/formula.hpp"
#include "oracles/causes/observation.hpp"

// Holds the models to one observation. Each form of each model is proposed, and kept if it fits every value.
namespace lockstep::causes {

// A sighting, and what is right there.
struct Value {
  std::size_t output = 0;
  std::uint64_t element = 0;
  unsigned component = 0;
  Type type = Type::I32;
  Bits bits = 0;
  Bits right = 0;
  bool is_wrong = false;
  std::uint64_t at = 0;  // in the inquiry's own right results; or else in the output
  double margin = 0;     // as in a ObservedValue, and wider where an interval is accepted

  // Whether that is within the margin. For a wrong value, the right one must not be.
  [[nodiscard]] bool is_near_enough(Bits predicted) const;
};

// A value is open if the mistake leaves it to chance, as does a read outside an array.
enum class Fit : std::uint8_t { No, Open, Yes };

constexpr Fit fit_if(bool fits) { return fits ? Fit::Yes : Fit::No; }

// How much a model says, the most first: which values are wrong and what they are, only what, or only a
// bound.
enum class Claim : std::uint8_t { Exact, Anywhere, Bounded };

struct Proposal {
  std::string_view id;
  std::string form;    // a program's observations must all fit the same one
  std::string detail;  // for people, if the form will not do
  Claim claim = Claim::Exact;
  double cost = 0;  // in bits: for its free parameters, and for steps that the program does not show
  // Whether it counts for a known failure that names the model. A form that is added to a released model does
  // not, since stored entries would then excuse more than their authors saw.
  bool excuses = true;

  [[nodiscard]] Proposal assuming(double bits) const;
  [[nodiscard]] Proposal explaining_only() const;
  [[nodiscard]] Proposal in(const std::string& input) const;  // the same mistake, in that input alone
};

struct Finding {
  Proposal proposal;
  std::vector<Fit> fits;                         // one for each value
  bool meets_its_condition = true;               // whether some wrong value meets what the model needs
  std::vector<std::optional<Bits>> predictions;  // one for each probe
};

// The element and component whose result ends up somewhere.
struct Source {
  enum class Kind : std::uint8_t { Written, Unwritten, Unknown };

  std::uint64_t element = 0;
  unsigned component = 0;
  Kind kind = Kind::Written;
};

using Nodes = std::vector<const Expr*>;

// What goes wrong in an element-wise program, or in a statement's operands. A part that is left out works.
struct Mistake {
  std::map<const Expr*, const Formula*> formulas;
  std::map<const Expr*, Nodes> operands;          // of a node's formula, if they are not the node's own
  std::function<Expr(const Expr& tree)> rewrite;  // an index that it gives a wider type is computed in that
  std::function<std::optional<Bits>(std::size_t input, std::uint64_t element, unsigned component)> load;
  // Not in a statement's operands.
  std::function<Source(const Value&)> source;
  std::function<Bits(Type, Bits)> store;
};

class ModelFitter {
 public:
  ModelFitter(const Observation& observation, const Dialect& dialect);

  [[nodiscard]] const Observation& observation() const { return observation_; }
  [[nodiscard]] const Program& program() const { return observation_.trial.program; }
  [[nodiscard]] const Trial& trial() const { return observation_.trial; }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }  // as they were sighted
  [[nodiscard]] const Value* first_wrong() const { return wrong_.empty() ? nullptr : &values_[wrong_[0]]; }
  [[nodiscard]] bool is_safe() const { return right_.is_safe; }
  [[nodiscard]] const std::string& why_unsafe() const { return right_.why_unsafe; }
  [[nodiscard]] Marks marks_of(const Value& value) const;
  [[nodiscard]] bool is_open(const Value& value) const;
  [[nodiscard]] bool accepts(const Value& value, Bits bits) const;

  // The models are for two kinds of program: those in which each element is computed by itself, and those of
  // one statement. A longer one gets a cause only once it has been reduced to such.
  [[nodiscard]] bool is_by_element() const { return is_by_element_; }
  [[nodiscard]] const Statement* statement() const { return statement_; }
  [[nodiscard]] bool is(const StatementKind& kind) const {
    return statement_ != nullptr && statement_->is(kind);
  }
  [[nodiscard]] bool is_fold() const { return is(kinds::reduce) || is(kinds::scan); }

  // The statement alone, with its operands worked out: operand n is input n. Null if there is none, or it is
  // huge.
  [[nodiscard]] const Trial* flat() const { return flat_ ? &*flat_ : nullptr; }

  // The outputs' trees, or else the statement's operands if they are few enough to work out many times.
  [[nodiscard]] const std::vector<const Expr*>& trees() const { return trees_; }

  // While a probe is tried, these three and `flat` give its operands.
  [[nodiscard]] const Input& input(std::size_t number) const {
    return operands_->trial.program.inputs[number];
  }
  // An input's value in memory, and as an expression sees it.
  [[nodiscard]] Bits stored(std::size_t input, std::uint64_t element, unsigned component) const;
  [[nodiscard]] Bits loaded(std::size_t input, std::uint64_t element, unsigned component) const;

  // What a value's place held before the launch. A report is taken to start from zeros.
  [[nodiscard]] Bits before(const Value& value) const;

  // The right value of any node at one element.
  [[nodiscard]] Bits value_of(const Expr& expr, std::uint64_t element) const;

  // Whether a formula could be behind the first wrong value. It spares trying most of them in full.
  [[nodiscard]] bool could_show(const Expr& node, const Formula& formula);

  // Models that earlier observations have ruled out are not tried.
  std::function<bool(const Proposal&)> is_candidate = [](const Proposal&) { return true; };
  // If this is set, a form need not fit every value, and makes no finding. This gets the number of each wrong
  // value that a form gives.
  std::function<void(std::size_t)> on_predicted;
  [[nodiscard]] bool wants(const Proposal& proposal) const;
  // The same launch with other operands, each with one value. A finding says what it would give for them.
  std::vector<ModelFitter*> probes;

  void propose(const Proposal& proposal, const Mistake& mistake);
  using Prediction = std::function<std::optional<Bits>(const Value&)>;
  void propose_each(const Proposal& proposal, const std::function<Fit(const Value&)>& fit,
                    const Prediction& prediction = {});
  void propose_values(const Proposal& proposal, const Prediction& prediction);  // what it lacks is open
  // A statement that `change` alters, and whose results `finish` does. The first may refuse.
  void propose_statement(const Proposal& proposal, const std::function<bool(Trial&)>& change,
                         const std::function<Bits(Bits)>& finish = {});
  void propose_results(const Proposal& proposal, const std::function<Column()>& results);

  // How a value fits the one that a model gives for it.
  [[nodiscard]] Fit fit(const Value& value, Bits predicted) const;

  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }

 private:
  void answer_elements();
  void answer_statement();
  void answer_huge_statement();
  void keep(Finding finding, const Prediction& prediction);
  void swap_operands(ModelFitter& probe);
  [[nodiscard]] bool meets_its_condition(const Proposal& proposal, const Mistake& mistake) const;
  void take_predicted(std::span<const Fit> fits);
  void follow(const Trial& flat, Expected& expected) const;
  [[nodiscard]] std::vector<Fit> fits_of(const Mistake& mistake, std::span<const std::size_t> chosen) const;

  const Observation& observation_;
  const Observation* operands_ = &observation_;
  const Dialect& dialect_;
  bool is_by_element_ = trial().is_by_element();
  const Statement* statement_;
  std::vector<Value> values_;
  std::vector<std::size_t> wrong_;
  std::vector<std::size_t> unpredicted_;  // of those
  Expected right_;
  std::optional<Trial> flat_;
  std::vector<const Expr*> trees_;
  std::map<const Expr*, Bits> at_first_wrong_;
  std::vector<Finding> findings_;
};

// The sets of nodes that one mistake might affect: all, those of one type, of one operation, of both, and
// each alone. Only sets with a node that `shows` are given.
std::vector<Nodes> groups_of(const Nodes& nodes, const std::function<bool(const Expr&)>& shows);

// Every operation in the inquiry's trees.
Nodes nodes_of(const ModelFitter& fitter);

// ", at add(a, b)"; empty if the program has no other node.
std::string place_of(const Nodes& group, const ModelFitter& fitter);

// The cost of assuming that values of one type pass through another.
double cost_of_detour(const ModelFitter& fitter, Type from, Type through);

// The families of models.
void propose_formulas(ModelFitter& fitter);
void propose_patterns(ModelFitter& fitter);
void propose_constants(ModelFitter& fitter);
void propose_packings(ModelFitter& fitter);
void propose_loose_claims(ModelFitter& fitter);
void propose_rewrites(ModelFitter& fitter);
void propose_bounds(ModelFitter& fitter);
void propose_loads(ModelFitter& fitter);
void propose_places(ModelFitter& fitter);
void propose_folds(ModelFitter& fitter);
void propose_statements(ModelFitter& fitter);
void propose_textures(ModelFitter& fitter);
void propose_printing(ModelFitter& fitter);

void propose_all(ModelFitter& fitter);

}  // namespace lockstep::causes
