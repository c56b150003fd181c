// The cards of the simulated machine. docs/bindings.md describes the variables that choose them.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::mock {

struct Model {
  std::string_view key;
  std::string_view name;
  int arch;
  int multiprocessors;
  int mebibytes;
  int clock_mhz;
  int memory_clock_mhz;
  int bus_bits;
  int l2_mebibytes;
  int shared_kibibytes;  // of a multiprocessor, as are the next two
  int threads;
  int blocks;
};

// How a card misbehaves. Those from Sticky on affect only the kernels of unary operations, so that a test can
// show that other cases are spared.
enum class Fault : std::uint8_t {
  None,
  Full,          // no allocation of more than a byte succeeds
  NoJit,         // the driver lacks its compiler for PTX
  LoadsNothing,  // every module is refused
  RunsNothing,   // every launch is "not supported"
  Slow,
  Sticky,
  Hangs,
  Crashes,
  CrashesLater,  // at the second launch
  CrashesOnLoad,
};

// An environment variable's value.
std::string setting(const char* name, const char* otherwise);

// A whole card, or a compute instance of one in MIG mode.
struct Card {
  using Uuid = std::array<unsigned char, 16>;

  const Model* model = nullptr;
  int number = 0;       // of the whole card
  int instance = 0;     // the number of its GPU instance there, from 1; or 0 for a whole card
  int eighths = 8;      // of the card's memory, bus and cache
  int sevenths = 7;     // of its multiprocessors
  std::string profile;  // "1g.5gb"
  Uuid uuid{};
  Uuid whole_uuid{};
  int mode = 0;  // a CUcomputemode
  Fault fault = Fault::None;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string uuid_text() const;
  [[nodiscard]] std::uint64_t bytes() const { return (std::uint64_t{1} << 17U) * model->mebibytes * eighths; }
};

struct Board {
  Card whole;
  bool is_in_mig_mode = false;
  std::vector<Card> slices;
};

const std::vector<Board>& boards();

// Those that the driver would show this process now.
std::vector<Card> visible_cards();

// Takes a card in exclusive-process mode from all other processes, for as long as the descriptor that it
// returns is open. That is -1 if another has it.
int take_card(const Card& card);

}  // namespace lockstep::mock
