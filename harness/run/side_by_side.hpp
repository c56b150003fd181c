#pragma once

#include <deque>
#include <vector>

#include "harness/run/target_run.hpp"

// A machine's cards run at the same time, and share its processors and memory. One card's targets run in
// turn, since processes that share a card are far slower together.
namespace lockstep {

// The bytes that this process may still take, within its control groups' limits. `root` holds proc/ and sys/.
std::uint64_t available_memory(const fs::path& root = "/");

// How many of that many cards run at once: each needs a processor and some memory.
std::size_t cards_at_once(std::size_t cards, const ResourceBudget& whole);

// Part number `place` of `count`, counted from 0.
ResourceBudget portion_of(const ResourceBudget& whole, std::size_t place, std::size_t count);

// All of it, or one card's part if CTest gave this run a card, and so may be running others on the rest.
ResourceBudget share_of_the_machine(const Options& options, const cuda::Survey& machine);

// Runs the targets that have a card, if there are two cards or more, and returns those that it left.
std::vector<TargetRun*> run_cards_side_by_side(std::deque<TargetRun>& runs, ResourceBudget whole,
                                               Console& console);

}  // namespace lockstep
