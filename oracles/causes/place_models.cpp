// Mistakes in which element is read or written.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <unordered_map>

#include <fmt/core.h>

#include "oracles/causes/model_fitter.hpp"
#include "oracles/expressions/texture.hpp"
#include "program/launch.hpp"

namespace lockstep::causes {
namespace {

using Number = std::uint64_t;
using Place = std::int64_t;

// A map of places is made of no larger array than this.
constexpr Number kMostMapped = 1U << 20U;
constexpr Number kLargestGroup = 1024;
constexpr Number kFewestReordered = 4;
constexpr Number kMostPadding = 64;
constexpr std::size_t kMostInputsAlone = 4;

// No size beyond a report's own tells anything. In a run, a larger launch may follow.
Number reach_of(const ModelFitter& fitter) {
  return fitter.observation().is_reported ? fitter.trial().count() : UINT64_MAX;
}

// From an element's number to the one whose operands it gets. Past the end, anything may be read.
using Renumbering = std::function<Number(Number)>;

void propose_renumbering(ModelFitter& fitter, const Proposal& proposal, const Renumbering& other) {
  const Number count = fitter.trial().count();
  const std::vector<Input>& inputs = fitter.program().inputs;
  const auto load_of = [&](std::size_t only) {
    return [&, only](std::size_t n, Number element, unsigned c) -> std::optional<Bits> {
      if (only != SIZE_MAX && n != only) return fitter.loaded(n, element, c);
      const Number read = other(element);
      if (read >= count && inputs[n].form == Form::Array) return std::nullopt;
      return fitter.loaded(n, read, c);
    };
  };
  fitter.propose(proposal, {.load = load_of(SIZE_MAX)});
  std::vector<std::size_t> varying;
  for (std::size_t n = 0; n < inputs.size(); ++n) {
    if (inputs[n].form == Form::Array || inputs[n].form == Form::Index) varying.push_back(n);
  }
  // Among a few elements, one operand out of place gives nearly anything.
  if (count < kFewestReordered || varying.size() < 2 || varying.size() > kMostInputsAlone) return;
  for (const std::size_t n : varying)
    fitter.propose(
        Proposal{proposal.id, proposal.form + ", in " + inputs[n].name}.assuming(proposal.cost + 1),
        {.load = load_of(n)});
}

void propose_neighbours(ModelFitter& fitter) {
  const Shape shape = fitter.trial().shape();
  const Number width = shape.back();
  const Number count = element_count(shape);
  if (count < 2) return;
  for (Number group = 2; group <= std::min(kLargestGroup, reach_of(fitter)); group *= 2) {
    propose_renumbering(fitter,
                        Proposal{"neighbours-share-value",
                                 "each run of " + std::to_string(group) + " takes its first element"}
                            .assuming(2),
                        [=](Number e) { return e - (e % width % group); });
  }
  propose_renumbering(fitter, Proposal{"neighbours-share-value", "all take the first element"}.assuming(2),
                      [](Number) { return Number{0}; });
  for (const Number flipped : {1, 3}) {
    propose_renumbering(
        fitter,
        Proposal{"channel-order", "each " + std::to_string(flipped + 1) + " elements are reversed"}.assuming(
            2),
        [=](Number e) {
          const Number x = e % width;
          return (x | flipped) < width ? e - x + (x ^ flipped) : e;
        });
  }
  propose_renumbering(fitter, {"elements-shifted", "each takes the next element"},
                      [](Number e) { return e + 1; });
  propose_renumbering(fitter, {"elements-shifted", "each takes the element before"},
                      [](Number e) { return e - 1; });
  if (std::ranges::count(fitter.program().inputs, Route::Texture, &Input::route) != 0) {
    propose_renumbering(fitter, {"texel-offset", "the next texel along x is fetched"},
                        [=](Number e) { return (e + 1) % width == 0 ? e : e + 1; });
    propose_renumbering(fitter, {"texel-offset", "the texel before along x is fetched"},
                        [=](Number e) { return e % width == 0 ? e : e - 1; });
    propose_renumbering(fitter, {"texel-offset", "the next texel along y is fetched"},
                        [=](Number e) { return e + width < count ? e + width : e; });
  }
  // Through a view that runs backwards or by columns, the same values are its strides' doing.
  if (std::ranges::any_of(fitter.trial().input_views, [](const TensorView& view) {
        return !view.shape.empty() && (view.strides.back() < 0 || view.strides[0] < view.strides.back());
      }))
    return;
  propose_renumbering(fitter, {"axes-confused", "each row runs backwards"},
                      [=](Number e) { return e + width - 1 - (2 * (e % width)); });
  if (shape.size() != 2) return;
  const Number height = shape[0];
  propose_renumbering(fitter, {"axes-confused", "the rows are upside down"},
                      [=](Number e) { return ((height - 1 - (e / width)) * width) + (e % width); });
  propose_renumbering(fitter, {"axes-confused", "it is read column by column"},
                      [=](Number e) { return (e % width * height) + (e / width); });
}

// A report has no rows, but the first wrong element may show where one ends or where an element slipped.
void propose_slips(ModelFitter& fitter) {
  const Number first = fitter.first_wrong()->element;
  if (!fitter.observation().is_reported || fitter.flat() != nullptr || first == 0) return;
  const std::string number = std::to_string(first);
  const double cost = 1 + std::log2(static_cast<double>(first + 1));
  propose_renumbering(
      fitter,
      Proposal{"element-dropped", "element " + number + " is skipped, and the later ones move up"}.assuming(
          cost),
      [=](Number e) { return e < first ? e : e + 1; });
  propose_renumbering(fitter,
                      Proposal{"element-repeated",
                               "the element before " + number + " comes twice, and the later ones move down"}
                          .assuming(cost),
                      [=](Number e) { return e < first ? e : e - 1; });
  for (Number pitch = first - std::min(first - 1, kMostPadding);
       pitch <= std::min(first + kMostPadding, reach_of(fitter)) && first > 1; ++pitch) {
    if (pitch == first) continue;
    propose_renumbering(
        fitter,
        Proposal{"pitch-ignored", "rows of " + number + " are read " + std::to_string(pitch) + " apart"}
            .assuming(2 * cost),
        [=](Number e) { return (e / first * pitch) + (e % first); });
  }
}

// Nor has it strides, but its array may be a transposed view.
void propose_transposes(ModelFitter& fitter) {
  const Number count = fitter.trial().count();
  if (!fitter.observation().is_reported || count > kMostMapped) return;
  for (Number rows = 2; rows <= std::min(count / 2, kLargestGroup); ++rows) {
    if (count % rows != 0) continue;
    const Number width = count / rows;
    propose_renumbering(
        fitter,
        Proposal{"stride-ignored", fmt::format("{} rows of {} are read column by column", rows, width)}
            .assuming(3),
        [=](Number e) { return (e % rows * width) + (e / rows); });
  }
}

void propose_wrapping(ModelFitter& fitter) {
  for (const unsigned bits : {32U, 31U, 24U, 16U, 8U}) {
    if (fitter.trial().count() <= Number{1} << bits) continue;
    const std::string power = "2^" + std::to_string(bits);
    propose_renumbering(fitter, {"index-wraps", "elements are numbered modulo " + power},
                        [=](Number e) { return e & low_bits(bits); });
    // Short of that, it is far more likely that a last block was left out.
    if (bits < 24) continue;
    fitter.propose_each({"index-wraps", "nothing is written from element " + power + " on"},
                        [&](const Value& value) {
                          return value.element >> bits != 0 ? fit_if(value.bits == fitter.before(value))
                                                            : fit_if(!value.is_wrong);
                        });
  }
  const std::vector<Input>& inputs = fitter.program().inputs;
  if (fitter.trial().count() <= Number{1} << 31U) return;
  fitter.propose(
      {"index-wraps", "an index counts elements in an i32"},
      {.load = [&](std::size_t n, Number e, unsigned c) {
        return fitter.loaded(
            n, inputs[n].form == Form::Index ? converted(Type::I32, Type::U64, e & low_bits(32)) : e, c);
      }});
}

void propose_unwritten(ModelFitter& fitter) {
  const Observation& seen = fitter.observation();
  if (fitter.program().written_input_behind(0)) return;
  const Shape& shape = seen.trial.output_views[0].shape;
  const Number width = shape.back();
  const Number count = element_count(shape);
  // Zeros in a report may have been there before, but nobody knows.
  const bool is_guess = seen.poisons.empty();
  const double cost_of_guess = fitter.values().size() < kFewestReordered ? 4 : 1;
  const auto propose = [&](const Proposal& proposal, const std::function<bool(const Value&)>& is_left) {
    fitter.propose_each(
        {proposal.id, proposal.form, "", is_guess ? Claim::Bounded : proposal.claim,
         is_guess ? cost_of_guess : 0},
        [&](const Value& value) {
          return fit_if(is_left(value) ? value.bits == fitter.before(value) : !value.is_wrong);
        });
  };
  if (!is_guess) {
    propose({"output-unwritten", "each wrong value is as it was before the launch", "", Claim::Anywhere},
            [](const Value& value) { return value.is_wrong; });
  } else if (fitter.values().size() > 1) {
    propose({"output-unwritten", "every value is 0, as fresh memory often is"},
            [](const Value&) { return true; });
  }
  if (is_guess && fitter.values()[0].is_wrong) return;
  propose(
      {"tail-unwritten", shape.size() == 1 ? "the last element is left" : "each row's last element is left"},
      [&](const Value& value) { return (value.element + 1) % width == 0; });
  for (Number group = 2; group <= std::min(8 * kLargestGroup, reach_of(fitter)); group *= 2) {
    const std::string text = "the elements after the last whole " + std::to_string(group);
    propose({"tail-unwritten", text + " are left"},
            [&](const Value& value) { return value.element >= count / group * group; });
    if (shape.size() > 1)
      propose({"tail-unwritten", text + " of each row are left"},
              [&](const Value& value) { return value.element % width >= width / group * group; });
  }
  if (shape.size() == 1) return;
  propose({"tail-unwritten", "the last element is left"},
          [&](const Value& value) { return value.element + 1 == count; });
  propose({"tail-unwritten", "the last row is left"},
          [&](const Value& value) { return value.element >= count - width; });
}

// An array as a kernel is told of it.
struct Array {
  TensorView view;
  Number element_size;

  [[nodiscard]] Place place(Number element) const { return static_cast<Place>(view.place(element)); }
};

using Misplace = std::function<Place(Array, Number element)>;

// Both the reads and the writes of a launch through views.
class Memory {
 public:
  explicit Memory(ModelFitter& fitter)
      : fitter_(fitter), seen_(fitter.trial()), inputs_(seen_.program.inputs), owners_(inputs_.size()) {}

  void propose(std::string_view id, const std::string& text, const Misplace& misplace) {
    std::vector<Owners> writers(seen_.program.outputs.size());
    const auto source = [&](const Value& value) { return source_of(value, misplace, writers[value.output]); };
    const auto load_of = [&](std::size_t only) {
      return [&, only](std::size_t n, Number element, unsigned c) {
        if (inputs_[n].form != Form::Array || (only != SIZE_MAX && n != only))
          return std::optional(fitter_.loaded(n, element, c));
        return read(n, misplace(input_array(n), element), c);
      };
    };
    fitter_.propose({id, text + ", in loads"}, {.load = load_of(SIZE_MAX)});
    fitter_.propose({id, text + ", in stores"}, {.source = source});
    fitter_.propose({id, text + ", in loads and stores"}, {.load = load_of(SIZE_MAX), .source = source});
    for (std::size_t n = 0; n < std::min(inputs_.size(), kMostInputsAlone) && inputs_.size() > 1; ++n) {
      if (inputs_[n].form == Form::Array)
        fitter_.propose({id, text + ", in " + inputs_[n].name}, {.load = load_of(n)});
    }
  }

 private:
  // The element at each place.
  using Owners = std::unordered_map<Place, Number>;
  static constexpr Number kSeveral = UINT64_MAX;

  [[nodiscard]] Array input_array(std::size_t n) const {
    return {seen_.input_views[n], inputs_[n].components * size_of(inputs_[n].type)};
  }

  std::optional<Bits> read(std::size_t n, Place place, unsigned component) {
    const Array array = input_array(n);
    for (Number e = owners_[n].empty() ? array.view.count() : 0; e-- > 0;) owners_[n][array.place(e)] = e;
    if (const auto found = owners_[n].find(place); found != owners_[n].end())
      return fitter_.loaded(n, found->second, component);
    // A texture is copied to memory of its own.
    if (place < 0 || static_cast<Number>(place) >= array.view.end() || inputs_[n].route == Route::Texture ||
        seen_.lies_in_output(n))
      return std::nullopt;
    return (std::to_integer<Bits>(kInputPadding) * 0x0101010101010101U) & mask_of(inputs_[n].type);
  }

  [[nodiscard]] Source source_of(const Value& value, const Misplace& misplace, Owners& writers) const {
    const Array array{seen_.output_views[value.output],
                      seen_.program.outputs[value.output].components.size() * size_of(value.type)};
    for (Number e = writers.empty() ? array.view.count() : 0; e-- > 0;) {
      const auto [entry, is_new] = writers.emplace(misplace(array, e), e);
      if (!is_new) entry->second = kSeveral;
    }
    const auto found = writers.find(array.place(value.element));
    if (found == writers.end()) return {.kind = Source::Kind::Unwritten};
    return {found->second, value.component,
            found->second == kSeveral ? Source::Kind::Unknown : Source::Kind::Written};
  }

  ModelFitter& fitter_;
  const Trial& seen_;
  const std::vector<Input>& inputs_;
  std::vector<Owners> owners_;
};

// The same array, with its view changed.
Misplace with_view(const std::function<void(Array&)>& change) {
  return [change](Array array, Number element) {
    change(array);
    return array.place(element);
  };
}

// Bit 0 of `axes` is for the innermost.
void drop_signs(Array& array, unsigned axes, bool from_lowest) {
  for (std::size_t axis = array.view.shape.size(); axis-- > 0; axes >>= 1U) {
    if ((axes & 1U) == 0) continue;
    Place& stride = array.view.strides[axis];
    if (stride < 0 && from_lowest)
      array.view.offset += (array.view.shape[axis] - 1) * static_cast<Number>(stride);
    stride = std::abs(stride);
  }
}

void propose_views(ModelFitter& fitter) {
  const Trial& seen = fitter.trial();
  if (seen.is_dense() || seen.count() > kMostMapped) return;
  Memory memory(fitter);
  for (const unsigned axes : {3U, 1U, 2U}) {
    const std::string what = std::array{"", "each row", "each column", "a view"}.at(axes);
    memory.propose("stride-sign", what + " runs up from its lowest address",
                   with_view([=](Array& a) { drop_signs(a, axes, true); }));
    memory.propose("stride-sign", what + " runs up from its first element",
                   with_view([=](Array& a) { drop_signs(a, axes, false); }));
  }
  memory.propose("stride-ignored", "a view is taken for dense",
                 with_view([](Array& a) { a.view.strides = dense_view(a.view.shape).strides; }));
  memory.propose("stride-ignored", "the step along a row is taken for 1",
                 with_view([](Array& a) { a.view.strides.back() = 1; }));
  memory.propose("stride-ignored", "a stride of 0 is taken for 1",
                 with_view([](Array& a) { std::ranges::replace(a.view.strides, 0, 1); }));
  memory.propose("offset-ignored", "the offset is dropped", with_view([](Array& a) { a.view.offset = 0; }));
  memory.propose("offset-ignored", "the offset is added twice",
                 with_view([](Array& a) { a.view.offset *= 2; }));
  memory.propose("offset-ignored", "the offset is scaled by the element's size",
                 with_view([](Array& a) { a.view.offset *= a.element_size; }));
  for (const Number lanes : {2, 4, 8, 16}) {
    for (const bool tail_too : {false, true}) {
      memory.propose("vector-misaligned",
                     "vectors of " + std::to_string(lanes) + (tail_too ? ", the last one too," : "") +
                         " are aligned down",
                     [=](const Array& a, Number e) {
                       const Number x = e % a.view.shape.back();
                       const bool is_whole = tail_too || x < a.view.shape.back() / lanes * lanes;
                       return a.place(e) -
                              (is_whole ? a.place(e - (x % lanes)) % static_cast<Place>(lanes) : 0);
                     });
    }
  }
  if (seen.shape().size() != 2) return;
  memory.propose("pitch-ignored", "rows are taken to have no padding",
                 with_view([](Array& a) { a.view.strides[0] = static_cast<Place>(a.view.shape[1]); }));
  memory.propose("pitch-ignored", "rows are taken to be their length in steps apart", with_view([](Array& a) {
                   a.view.strides[0] = static_cast<Place>(a.view.shape[1]) * a.view.strides[1];
                 }));
  memory.propose("pitch-ignored", "a pitch in bytes is taken for one in elements",
                 with_view([](Array& a) { a.view.strides[0] *= static_cast<Place>(a.element_size); }));
  memory.propose("pitch-ignored", "a pitch in elements is taken for one in bytes",
                 with_view([](Array& a) { a.view.strides[0] /= static_cast<Place>(a.element_size); }));
  memory.propose("axes-confused", "the two strides are swapped",
                 with_view([](Array& a) { std::swap(a.view.strides[0], a.view.strides[1]); }));
}

}  // namespace

void propose_places(ModelFitter& fitter) {
  propose_wrapping(fitter);
  propose_unwritten(fitter);
  propose_neighbours(fitter);
  propose_slips(fitter);
  propose_transposes(fitter);
  propose_views(fitter);
}

}  // namespace lockstep::causes
