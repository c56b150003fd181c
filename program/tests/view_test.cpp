// Views of memory, and the statements that make them.
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "base/tests/refusal.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(View, PlacesElementsByOffsetAndStrides) {
  EXPECT_THAT(dense_view({2, 3, 4}).strides, ElementsAre(12, 4, 1));
  EXPECT_THAT(dense_view({2, 3}).places(), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT((TensorView{0, 0, {2, 3}, {1, 2}}.places()), ElementsAre(0, 2, 4, 1, 3, 5));
  EXPECT_THAT((TensorView{0, 7, {2, 3}, {0, -2}}.places()), ElementsAre(7, 5, 3, 7, 5, 3));
  EXPECT_THAT(dense_view({}).places(), ElementsAre(0));
  EXPECT_THAT(dense_view({3, 0}).places(), ElementsAre());
}

TEST(View, KnowsItsLowestAndHighestPlace) {
  const TensorView view{0, 3, {2, 3}, {10, -2}};
  EXPECT_EQ(view.begin(), -1);
  EXPECT_EQ(view.end(), 14U);
  EXPECT_EQ((TensorView{0, 3, {0, 3}, {10, -2}}.begin()), 3);
}

TEST(View, OverlapsItselfExactlyWhenTwoElementsHaveOnePlace) {
  for (std::int64_t outer = -7; outer <= 7; ++outer) {
    for (std::int64_t inner = -7; inner <= 7; ++inner) {
      const TensorView view{0, 100, {3, 4}, {outer, inner}};
      std::set<std::uint64_t> places;
      for (std::uint64_t i = 0; i < view.count(); ++i) places.insert(view.place(i));
      EXPECT_EQ(view.overlaps_itself(), places.size() < view.count()) << outer << ' ' << inner;
    }
  }
}

TEST(View, BroadcastsAsNumPyDoes) {
  EXPECT_THAT(broadcast_shape({4, 1, 3}, {2, 1}), ElementsAre(4, 2, 3));
  EXPECT_THAT(broadcast_shape({1}, {0}), ElementsAre(0));
  EXPECT_THAT(dense_view({2, 1}).broadcast_to({3, 2, 4}).strides, ElementsAre(0, 1, 0));
  EXPECT_EQ(refusal_of([] { broadcast_shape({2, 3}, {2}); }),
            "the shapes (2, 3) and (2,) do not broadcast together");
  EXPECT_THAT(refusal_of([] { static_cast<void>(dense_view({2}).broadcast_to({1})); }),
              HasSubstr("does not broadcast to (1,)"));
}

std::vector<std::uint64_t> places_of(const std::string& text, const Shape& shape) {
  const Program program = parse_program(text, {{.name = "a", .rank = static_cast<unsigned>(shape.size())}});
  return views_of_values(program, std::array{dense_view(shape)}, 1).back().places();
}

TEST(Slice, TakesWhatPythonTakes) {
  // Each is list(range(5))[...] in Python.
  for (const auto& [range, places] :
       std::map<std::string, std::vector<std::uint64_t>>{{":", {0, 1, 2, 3, 4}},
                                                         {"1:", {1, 2, 3, 4}},
                                                         {"-2:", {3, 4}},
                                                         {":-1", {0, 1, 2, 3}},
                                                         {"1:4:2", {1, 3}},
                                                         {"::2", {0, 2, 4}},
                                                         {"::-1", {4, 3, 2, 1, 0}},
                                                         {"::-2", {4, 2, 0}},
                                                         {"3::-1", {3, 2, 1, 0}},
                                                         {"3:0:-2", {3, 1}},
                                                         {":1:-1", {4, 3, 2}},
                                                         {"-9:9", {0, 1, 2, 3, 4}},
                                                         {"9:-9:-1", {4, 3, 2, 1, 0}},
                                                         {"-9::-1", {}},
                                                         {"9:", {}},
                                                         {"3:1", {}},
                                                         {"1:3:-1", {}},
                                                         {"4:-6:-3", {4, 1}},
                                                         {"-1:-1", {}},
                                                         {"::9", {0}}})
    EXPECT_EQ(places_of("a[" + range + "]", {5}), places) << range;
  EXPECT_THAT(places_of("a[::-1]", {0}), ElementsAre());
}

TEST(Slice, TakesEachDimensionAndOtherViews) {
  EXPECT_THAT(places_of("a[1:]", {2, 3}), ElementsAre(3, 4, 5));
  EXPECT_THAT(places_of("a[::-1, 1:]", {2, 3}), ElementsAre(4, 5, 1, 2));
  EXPECT_THAT(places_of("a[1::2][::-1][1:]", {8}), ElementsAre(5, 3, 1));
  EXPECT_THAT(places_of("transpose(a, axes=[1, 0])[1:]", {2, 3}), ElementsAre(1, 4, 2, 5));
  EXPECT_THAT(places_of("transpose(a, axes=[2, 0, 1])", {1, 2, 3}), ElementsAre(0, 3, 1, 4, 2, 5));
}

}  // namespace
}  // namespace lockstep
