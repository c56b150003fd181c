#include "formats/cases/case_keys.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "base/text.hpp"
#include "formats/cases/case_lanes.hpp"
#include "formats/cases/case_layout.hpp"
#include "formats/cases/case_sampler.hpp"
#include "formats/cases/case_values.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

// An array is written as one value with exceptions if it has this many values for each of those, and few in
// all.
constexpr std::size_t kValuesForAnException = 16;
constexpr std::size_t kMostExceptions = 8;

using Keys = std::vector<std::string>;

std::string entry_text(const std::string& name, const Keys& keys) {
  return fmt::format("{} = {{ {} }}", name, join(keys, ", "));
}

// None unless nearly all values are that one.
std::optional<Bits> usual_value(const Column& column) {
  const std::size_t most = std::min(column.size() / kValuesForAnException, kMostExceptions);
  for (std::size_t i = 0; i <= most && column.size() > kValuesForAnException; ++i) {
    if (column.size() - static_cast<std::size_t>(std::ranges::count(column, column[i])) <= most)
      return column[i];
  }
  return std::nullopt;
}

class Writer {
 public:
  Writer(const CaseFile& file, std::vector<unsigned> lanes, CaseStyle style, const ListWriter& list)
      : file_(file), trial_(file.trial), lanes_(std::move(lanes)), style_(style), list_(list) {}

  [[nodiscard]] TrialKeys all() const {
    TrialKeys keys{style_ == CaseStyle::Declared ? to_text(trial_.program) : body_text(trial_.program)};
    if (trial_.keeps_layout != keeps_layout_by_default(trial_)) keys.keep_layout = trial_.keeps_layout;
    keys.tables = {
        {"inputs", inputs()}, {"outputs", outputs()}, {"sampler", sampler_entries(trial_.texture)}};
    std::erase_if(keys.tables, [](const auto& table) { return table.second.empty(); });
    return keys;
  }

 private:
  [[nodiscard]] Keys inputs() const {
    Keys entries;
    for (std::size_t n = 0; n < trial_.inputs.size(); ++n) {
      const Input& input = trial_.program.inputs[n];
      Keys keys = style_ == CaseStyle::Declared ? Keys() : declaration(n);
      if (input.form == Form::Generated)
        keys.push_back("start = " + toml_value(Type::U64, trial_.inputs[n][0]));
      if (input.has_shape() && style_ != CaseStyle::Flat) {
        keys.push_back(shape_key(trial_.input_views[n]));
        add_view(trial_.input_views[n], n, keys);
      } else if (input.form == Form::Index) {
        keys.push_back(fmt::format("count = {}", trial_.input_views[n].count()));
      }
      add_values(n, keys);
      if (!keys.empty()) entries.push_back(entry_text(input.name, keys));
    }
    return entries;
  }

  [[nodiscard]] Keys outputs() const {
    Trial usual{.program = trial_.program, .input_views = trial_.input_views};
    usual.place_outputs();
    Keys entries;
    for (std::size_t o = 0; o < trial_.output_views.size(); ++o) {
      if (trial_.program.written_input_behind(o)) continue;
      const TensorView& view = trial_.output_views[o];
      Keys keys;
      // In the flat style, inputs that nothing reads give the length too.
      if (view.shape != usual.output_views[o].shape && style_ != CaseStyle::Flat)
        keys.push_back(shape_key(view));
      add_view(view, trial_.inputs.size(), keys);
      if (!keys.empty()) entries.push_back(entry_text(trial_.program.outputs[o].name, keys));
    }
    return entries;
  }

  [[nodiscard]] Keys declaration(std::size_t n) const {
    const Input& input = trial_.program.inputs[n];
    Keys keys;
    const auto add = [&](std::string_view key, const std::string& name) {
      keys.push_back(fmt::format("{} = \"{}\"", key, name));
    };
    add("type", name_of(input.type));
    if (input.form != Form::Array) add("form", name_of(input.form));
    if (style_ == CaseStyle::Flat && trial_.program.sole_statement() != nullptr && trial_.program.is_table(n))
      add("form", "table");
    if (!lanes_.empty() && lanes_[n] > 1)
      add("lanes", name_of(unsigned_type(size_of(input.type) / lanes_[n])));
    if (input.route != Route::Global) add("route", name_of(input.route));
    if (input.form == Form::Index)
      keys.push_back(fmt::format("start = {}, step = {}", toml_value(input.type, input.value),
                                 toml_value(input.type, input.step)));
    return keys;
  }

  static std::string shape_key(const TensorView& view) {
    return fmt::format("shape = [{}]", fmt::join(view.shape, ", "));
  }

  // Only the first `earlier` inputs can own its buffer.
  void add_view(const TensorView& view, std::size_t earlier, Keys& keys) const {
    if (!view.is_dense()) keys.push_back(fmt::format("strides = [{}]", fmt::join(view.strides, ", ")));
    if (view.offset != least_offset(view)) keys.push_back(fmt::format("offset = {}", view.offset));
    const auto owner = static_cast<std::size_t>(
        std::ranges::find(trial_.input_views, view.buffer, &TensorView::buffer) - trial_.input_views.begin());
    if (owner < earlier) keys.push_back(fmt::format("buffer = \"{}\"", trial_.program.inputs[owner].name));
  }

  void add_values(std::size_t n, Keys& keys) const {
    const Input& input = trial_.program.inputs[n];
    const Column& column = trial_.inputs[n];
    const Places exact;
    const Places& places = file_.is_rounded(n) ? file_.input_places[n] : exact;
    const auto add = [&](const Column& values) {
      keys.push_back("values = " + list_(input, values, places));
    };
    Keys exceptions;
    const auto except = [&](std::uint64_t number, Bits value) {
      exceptions.push_back(fmt::format("{} = {}", number, toml_value(input.type, value)));
    };
    if (input.form == Form::Literal) {
      if (style_ != CaseStyle::Declared || !places.empty()) add({input.value});
    } else if (input.is_in_memory() && file_.is_huge() && column.size() > 1) {
      add({column.begin(), column.end() - 1});
      keys.emplace_back("repeat = true");
      except(trial_.count() - 1, column.back());
    } else if (const std::optional<Bits> usual = usual_value(column);
               usual && style_ != CaseStyle::Flat && places.empty()) {
      add({*usual});
      for (std::size_t i = 0; i < column.size(); ++i) {
        if (column[i] != *usual) except(i, column[i]);
      }
    } else if (input.is_in_memory() || input.form == Form::Scalar) {
      add(column);
    }
    if (!exceptions.empty()) keys.push_back(entry_text("except", exceptions));
  }

  const CaseFile& file_;
  const Trial& trial_;
  std::vector<unsigned> lanes_;  // none if components stay as they are
  CaseStyle style_;
  const ListWriter& list_;
};

}  // namespace

TrialKeys keys_of(const CaseFile& file, CaseStyle style, const ListWriter& list) {
  if (style != CaseStyle::Flat) return Writer(file, {}, style, list).all();
  if (std::ranges::any_of(file.trial.input_views,
                          [](const TensorView& view) { return view.shape.size() > 1; }))
    throw Error("a flat case has one dimension");
  const WholeCase whole = join_lanes(file);
  return Writer(whole.file, whole.lanes, style, list).all();
}

}  // namespace lockstep
