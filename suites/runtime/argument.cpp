// What a kernel gets of what it is launched with.

#include <cstring>

#include "base/digest.hpp"
#include "suites/runtime/echo.hpp"

namespace lockstep::runtime {
namespace {

using cuda::KernelArgument;

constexpr unsigned kRounds = 6;
constexpr std::uint64_t kRoom = 4096;

// For a float these are -0, a signalling NaN, a NaN with every bit set, and the smallest subnormal.
Bits value_for(Type type, unsigned turn, std::uint64_t salt) {
  const Bits top = Bits{1} << (width_of(type) - 1);
  const Bits signalling = is_float(type) ? ((top - 1) & ~low_bits(fraction_bits_of(type))) | 1U : top - 1;
  const std::array edges{top, signalling, mask_of(type), Bits{1}, Bits{0}};
  return (turn < edges.size() ? edges.at(turn) : random_bits(salt, turn)) & mask_of(type);
}

// An argument, and where its bytes are to come out. Padding may hold anything.
struct Echo {
  std::vector<KernelArgument> arguments;
  Bytes expected;
  std::vector<bool> matters;

  void add(const Parameter& parameter, unsigned turn) {
    const std::size_t start = expected.size();
    expected.resize(start + parameter.size());
    matters.resize(expected.size());
    const auto put = [&](Type type, std::size_t offset, Bits bits) {
      std::memcpy(&expected.at(start + offset), &bits, size_of(type));
      for (unsigned n = 0; n < size_of(type); ++n) matters[start + offset + n] = true;
      return bits;
    };
    if (!parameter.whole) {
      arguments.push_back(
          {.type = parameter.type, .bits = put(parameter.type, 0, value_for(parameter.type, turn, start))});
      return;
    }
    KernelArgument::Struct whole = *parameter.whole;
    for (const auto& [type, offset] : whole.fields) put(type, offset, value_for(type, turn++, start));
    whole.bytes.assign(expected.begin() + static_cast<std::ptrdiff_t>(start), expected.end());
    arguments.push_back(
        {.kind = KernelArgument::Kind::Struct, .whole = std::make_shared<KernelArgument::Struct>(whole)});
  }
};

void echo_one(Session& session, Handle kernel, Handle out, const Parameter& parameter) {
  const std::string what = "passing " + parameter.name;
  for (unsigned round = 0; round < kRounds; ++round) {
    Echo echo{{address_of(out)}};
    for (const unsigned turn : {round, round + kRounds}) {
      echo.add({}, turn + kRounds);
      echo.add(parameter, turn);
    }
    session.probe.write(out, session.noise(echo.expected.size()));
    session.require_success(session.binding->launch(kernel, {}, echo.arguments), what);
    Bytes got = session.probe.read(out, echo.expected.size());
    for (std::size_t n = 0; n < got.size(); ++n) got[n] = echo.matters[n] ? got[n] : std::byte{0};
    if (!session.expect_bytes(got, echo.expected, what, "of a u8, the value, a u8 and another value")) return;
  }
}

template <std::vector<Parameter> (*Kind)()>
void echo_each(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  const Echoes echoes(session);
  const Handle out = session.allocate(kRoom);
  for (const Parameter& parameter : Kind()) {
    if (!check.catch_backend_error(
            [&] { echo_one(session, echoes.kernel_for(parameter.name), out, parameter); }))
      return;
  }
}

void launch_shapes(Check& check) {
  Session session = Session::with_context(check, with_kernel_verbs());
  if (!launcher_of(check).has_driver())
    throw NoResult(NoResult::Kind::Unsupported, "there is no driver on the CPU");
  const Handle kernel = Echoes(session).find("ls_shape");
  const Handle out = session.allocate(kRoom);
  for (const cuda::Configuration& how :
       std::vector<cuda::Configuration>{{{2, 3, 5}, {7, 11, 13}, 4352},
                                        {{70'000, 1, 1}, {1, 1, 1}, 0},
                                        {{1, 65'535, 1}, {2, 1, 64}, 40'960}}) {
    const std::array words{how.grid[0],  how.grid[1],  how.grid[2], how.block[0],
                           how.block[1], how.block[2], how.shared,  1U};
    session.probe.write(out, Bytes(sizeof words));
    session.require_success(session.binding->launch(kernel, how, std::array{address_of(out)}), "a launch");
    std::array<unsigned, words.size()> got{};
    std::memcpy(got.data(), session.probe.read(out, sizeof got).data(), sizeof got);
    check.expect_true(
        got == words,
        fmt::format("a kernel did not get the grid, block and shared memory of its launch\nit got {}, not {}",
                    fmt::join(got, " "), fmt::join(words, " ")));
  }
}

}  // namespace

std::vector<Scenario> argument_scenarios() {
  return {{"launch/none/scalars", echo_each<scalar_parameters>},
          {"launch/none/vectors", echo_each<vector_parameters>},
          {"launch/none/structs", echo_each<struct_parameters>},
          {"launch/none/shapes", launch_shapes}};
}

}  // namespace lockstep::runtime
