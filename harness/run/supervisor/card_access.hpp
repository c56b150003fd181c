#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "backends/bindings/survey.hpp"
#include "base/system/process.hpp"

// Finding cards, and getting at those that take one process at a time. The driver is asked in other
// processes, since starting it may crash or hang, and cannot be undone.
namespace lockstep {

// Every card and slice that CUDA_VISIBLE_DEVICES leaves. Throws an Error.
cuda::Survey survey_apart(const std::string& libcuda, Seconds timeout);

// Throws an Error if the card's compute mode keeps a new process out.
void require_free(const cuda::Card& card, const std::string& libcuda);

// Does `work` once no other process or thread of this user's Lockstep is using a card in exclusive-process
// mode. If that throws an Error and the card is not free, the Error says that the card is taken instead.
void in_turn_at(const std::optional<cuda::Card>& card, const std::string& libcuda,
                const std::function<void()>& work);

// Whether a message has CUDA's error 46 in it, in the words of the driver, the runtime or Lockstep.
bool says_card_is_taken(const std::string& message);

// The entry point of the helper processes that the functions above start.
bool is_card_helper(const std::vector<std::string>& words);
void run_card_helper(const std::vector<std::string>& words);

}  // namespace lockstep
