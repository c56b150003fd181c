#include "harness/run/supervisor/card_access.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <thread>
#include <utility>

#include "backends/bindings/device.hpp"
#include "backends/bindings/native.hpp"
#include "base/error.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "harness/cli/console.hpp"
#include "harness/run/supervisor/child.hpp"

namespace lockstep {
namespace {

using enum Message::Kind;

constexpr const char* kSurveyWord = "--survey";
constexpr const char* kTryWord = "--try-card";
constexpr const char* kTurnWord = "--take-turn";

constexpr unsigned kMostSurveysAtOnce = 4;

constexpr Seconds kPause{0.05};
// The context of a process that has just been killed may take a moment to go.
constexpr unsigned kPausesForAContext = 20;
// A turn at a card may last for hours, so whoever waits for it says so, and shows that it is alive.
constexpr unsigned kPausesBetweenSigns = 100;

void tell(const Message& message) { send_line(kChannel, encode(message)); }

cuda::Survey ask_driver(const std::string& libcuda, Seconds timeout,
                        const std::vector<std::string>& variables) {
  Child surveyor({kSurveyWord, libcuda}, variables);
  const std::optional<Message> answer = surveyor.next(std::max(timeout, kLeastTimeToStart));
  if (!answer) throw Error("{}", surveyor.death("starting the CUDA driver").how);
  return decode_survey(answer->text);
}

void try_card(const std::string& uuid, const std::string& libcuda) {
  const int ordinal = cuda::select_card(uuid, libcuda);
  const auto driver = cuda::driver_binding(libcuda.empty() ? cuda::kDefaultDriver : libcuda);
  cuda::Code code = driver->use_device(ordinal);
  for (unsigned n = 0; n < kPausesForAContext && code != cuda::kSuccess; ++n) {
    std::this_thread::sleep_for(kPause);
    code = driver->use_device(ordinal);
  }
  if (code == cuda::kSuccess) return;
  throw Error(
      "the card {} is in exclusive-process mode, and gives no context, as when another process holds it: {}; "
      "`nvidia-smi` lists its processes",
      uuid, cuda::describe(*driver, code));
}

// The lock is an abstract socket's name, which leaves no file and goes with its process. Nothing connects to
// it. It is held until this process is ended.
[[noreturn]] void take_turn(const std::string& uuid) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("lockstep-{}-{}", getuid(), uuid).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const int lock = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  const auto is_taken = [&] {
    if (lock >= 0 && bind(lock, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return false;
    if (errno != EADDRINUSE) throw Error("cannot take a turn at the card {}: {}", uuid, std::strerror(errno));
    return true;
  };
  for (unsigned n = 1; is_taken(); ++n) {
    if (n % kPausesBetweenSigns == 0) tell({Alive});
    std::this_thread::sleep_for(kPause);
  }
  tell({Started});
  for (;;) pause();
}

void await_turn(Child& holder, const cuda::Card& card) {
  static std::once_flag told;
  for (;;) {
    const std::optional<Message> message = holder.next(kLeastTimeToStart);
    if (!message) throw Error("{}", holder.death("waiting for the card").how);
    if (message->kind == Started) return;
    std::call_once(told, [&] {
      complain(fmt::format("warning: the card {} takes one process at a time, so Lockstep's take turns",
                           card.uuid));
    });
  }
}

}  // namespace

cuda::Survey survey_apart(const std::string& libcuda, Seconds timeout) {
  cuda::Survey machine = ask_driver(libcuda, timeout, {});
  const std::vector<std::string> names = std::exchange(machine.other_names, {});
  std::vector<std::vector<cuda::Card>> others(names.size());
  parallel_for(names.size(), kMostSurveysAtOnce, [&](std::size_t n) {
    others[n] = ask_driver(libcuda, timeout, {"CUDA_VISIBLE_DEVICES=" + names[n]}).cards;
  });
  for (std::vector<cuda::Card>& shown : others) {
    // The driver reads the variable only up to an entry that names no card.
    if (shown.empty() && !environment("CUDA_VISIBLE_DEVICES").empty()) break;
    for (cuda::Card& card : shown) {
      card.ordinal = static_cast<int>(machine.cards.size());
      if (std::ranges::count(machine.cards, card.uuid, &cuda::Card::uuid) == 0) machine.cards.push_back(card);
    }
  }
  return machine;
}

void require_free(const cuda::Card& card, const std::string& libcuda) {
  if (card.is_shareable()) return;
  if (card.mode == cuda::ComputeMode::Prohibited) {
    throw Error("the card {} is in prohibited mode, so no process may use it; choose another with --device",
                card.uuid);
  }
  Child trier({kTryWord, card.uuid, libcuda});
  if (!trier.finish(kLeastTimeToStart)) throw Error("{}", trier.death("making a context").how);
}

void in_turn_at(const std::optional<cuda::Card>& card, const std::string& libcuda,
                const std::function<void()>& work) {
  std::optional<Child> holder;
  if (card && card->mode == cuda::ComputeMode::ExclusiveProcess)
    await_turn(holder.emplace(std::vector<std::string>{kTurnWord, card->uuid}), *card);
  try {
    work();
  } catch (const Error& error) {
    if (!card || card->is_shareable()) throw;
    require_free(*card, libcuda);
    if (!says_card_is_taken(error.what())) throw;
    throw Error("the card {} is in exclusive-process mode, and a process found it taken by another",
                card->uuid);
  }
}

bool says_card_is_taken(const std::string& message) {
  return any_glob_matches({"*error 46 (*", "*gave error 46", "*DEVICE_UNAVAILABLE*", "*DevicesUnavailable*",
                           "*busy or unavailable*"},
                          message);
}

bool is_card_helper(const std::vector<std::string>& words) {
  return (words.size() == 2 && (words[0] == kSurveyWord || words[0] == kTurnWord)) ||
         (words.size() == 3 && words[0] == kTryWord);
}

void run_card_helper(const std::vector<std::string>& words) {
  if (words[0] == kTurnWord) take_turn(words[1]);
  if (words[0] == kTryWord) {
    try_card(words[1], words[2]);
  } else {
    tell({Cards, encode(cuda::survey(words[1]))});
  }
}

}  // namespace lockstep
