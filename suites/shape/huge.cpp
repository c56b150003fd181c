// Nothing counts elements in 32 bits.

#include "engine/sweep/huge.hpp"

#include <fmt/core.h>

#include "base/digest.hpp"
#include "engine/cases/programs.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

// A prime, so that an index that wraps at a power of two finds another value.
constexpr std::uint64_t kPeriod = 1'000'003;

struct Size {
  std::string_view name;
  Shape shape;
};

std::vector<Size> sizes() {
  return {{"past-2e31", {(std::uint64_t{1} << 31U) + 5}},
          {"past-2e32", {(std::uint64_t{1} << 32U) + 5}},
          {"past-2e31-2d", {32771, 65539}},
          {"past-2e32-2d", {65537, 65539}}};
}

// Below the poison. Those to be summed are mostly 0, so that the sum fits an i32. The last is the greatest.
Column bytes_for(const Program& program) {
  const bool sums = !program.is_elementwise() && program.statements[0].operation->combines == "add";
  Column values(kPeriod + 1);
  for (std::uint64_t i = 0; i < kPeriod; ++i) {
    const Bits bits = random_bits(0, i);
    values[i] = sums ? static_cast<Bits>(bits % 4 == 0) : bits % 127;
  }
  values.back() = 127;
  return values;
}

void add(std::vector<Case>& cases, std::string_view subject, const Size& size, std::string text,
         std::vector<Input> inputs, std::optional<unsigned> axis = std::nullopt) {
  if (axis) text.insert(text.size() - 1, fmt::format(", axis={}", *axis));
  Program program = program_of(text, std::move(inputs), static_cast<unsigned>(size.shape.size()));
  const auto run = [shape = size.shape](Check& check, const Program& chosen) {
    std::vector<Column> columns;
    for (const Input& input : chosen.inputs)
      columns.push_back(input.form == Form::Array ? bytes_for(chosen) : Column());
    expect_huge(check, dense_trial(chosen, shape, std::move(columns)));
  };
  const std::string along = axis ? fmt::format("-axis{}", *axis) : "";
  cases.push_back(case_of(fmt::format("shape/{}/{}{}", subject, size.name, along), std::move(program), run,
                          Tier::Nightly));
  cases.back().alone = cases.back().fills_card = true;
}

}  // namespace

void add_huge_cases(std::vector<Case>& cases) {
  const Input bytes{"a", Type::U8};
  for (const Size& size : sizes()) {
    add(cases, "xor/u8", size, "xor(a, k)", {bytes, {"k", Type::U8, Form::Literal, 0x2a}});
    add(cases, "index/i64", size, "i", {{"i", Type::I64, Form::Index, 0, 1}});
    add(cases, "sum/i32", size, "sum(i32(a))", {bytes});
    add(cases, "argmax/u8", size, "argmax(a)", {bytes});
    if (size.shape.size() == 1) {
      add(cases, "cumsum/i32", size, "cumsum(i32(a))", {bytes});
      continue;
    }
    for (const unsigned axis : {0, 1}) add(cases, "sum/i32", size, "sum(i32(a))", {bytes}, axis);
    add(cases, "cumsum/i32", size, "cumsum(i32(a))", {bytes}, 1);
  }
}

}  // namespace lockstep
