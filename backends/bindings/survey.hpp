#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lockstep::cuda {

// A CUDA version as the driver writes it: 12080 is 12.8.
using Version = int;

std::string version_text(Version version);

// How many processes may have a context on a card: any number, one, or none.
enum class ComputeMode : std::uint8_t { Default, ExclusiveProcess, Prohibited };

ComputeMode compute_mode_of(int attribute);
std::string name_of(ComputeMode mode);

// A whole card, or a MIG slice of one.
struct Card {
  int ordinal = 0;
  std::string name;
  std::string uuid;
  int arch = 0;        // compute capability, as 90 for 9.0
  Version driver = 0;  // the newest CUDA that its driver knows
  ComputeMode mode = ComputeMode::Default;
  std::string parent;  // the UUID of a slice's card, if the driver tells it

  [[nodiscard]] bool is_slice() const;
  [[nodiscard]] bool is_shareable() const { return mode == ComputeMode::Default; }

  // The same text for slices that may have their memory in common, and for no other two cards.
  [[nodiscard]] std::string memory() const;
};

struct Survey {
  std::vector<Card> cards;
  std::string why_none;
  // Where there are slices, one process is not shown every card. A process with one of these as its
  // CUDA_VISIBLE_DEVICES may be shown another.
  std::vector<std::string> other_names;
};

inline constexpr std::string_view kWhyNoSlice = "a card is in MIG mode, and has no slice";

// Whether the driver may have more cards for other processes than those that it has shown to this one.
bool may_hide_others(const std::vector<Card>& shown);

// Asks the driver at `libcuda`, or the system's if that is empty. Having no driver or no card is an answer;
// a driver that is there and fails is an Error.
Survey survey(const std::string& libcuda);

// Its number in this process, which must not have started the driver yet, and is shown no other card from now
// on. When a card drops out, those after it move up, and an earlier number would lay their results on it.
// Throws an Error.
int select_card(const std::string& uuid, const std::string& libcuda);

}  // namespace lockstep::cuda
