#include "harness/mock/machine.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "harness/mock/driver.hpp"

namespace lockstep::mock {
namespace {

// The first is made up. The others have about the figures that NVIDIA gives for them.
constexpr auto kModels = std::to_array<Model>({
    {"small", "Simulated card", 90, 26, 10'000, 1755, 2619, 640, 6, 228, 2048, 32},
    {"t4", "Simulated T4", 75, 40, 14'930, 1590, 5001, 256, 4, 64, 1024, 16},
    {"a100", "Simulated A100", 80, 108, 40'320, 1410, 1215, 5120, 40, 164, 2048, 32},
    {"rtx3050", "Simulated RTX 3050", 86, 18, 5'800, 1470, 7001, 96, 1, 100, 1536, 16},
    {"l4", "Simulated L4", 89, 58, 22'560, 2040, 6251, 192, 48, 100, 1536, 24},
    {"h200", "Simulated H200", 90, 132, 143'360, 1980, 3201, 6016, 60, 228, 2048, 32},
    {"b200", "Simulated B200", 100, 148, 182'600, 1965, 3996, 7680, 126, 228, 2048, 32},
    {"rtx5090", "Simulated RTX 5090", 120, 170, 32'100, 2407, 14'001, 512, 96, 100, 1536, 24},
});

// One byte is zero, as in one real UUID of 17, for bindings that take it for a string.
constexpr Card::Uuid kFirstUuid{0x51, 0x3a, 0x97, 0xe4, 0x0c, 0x00, 0x4d, 0xb8,
                                0x86, 0x2f, 0x71, 0xca, 0x19, 0xf5, 0x63, 0xde};

constexpr int kFirstReleaseWithManySlices = 570;

constexpr auto kFaults = std::to_array<std::pair<std::string_view, Fault>>({
    {"full", Fault::Full},
    {"no-jit", Fault::NoJit},
    {"loads-nothing", Fault::LoadsNothing},
    {"runs-nothing", Fault::RunsNothing},
    {"slow", Fault::Slow},
    {"sticky", Fault::Sticky},
    {"hangs", Fault::Hangs},
    {"crashes", Fault::Crashes},
    {"crashes-later", Fault::CrashesLater},
    {"crashes-on-load", Fault::CrashesOnLoad},
});

std::string file_named(const std::string& name) { return setting("SIMULATED_LOCKS", ".") + '/' + name; }

std::vector<std::string> parts_of(const std::string& text, char separator) {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

// "3g" is a GPU instance of three sevenths, and "3c" one that is divided into three compute instances.
void add_instance(Board& board, const std::string& word) {
  const int size = word[0] - '0';
  const bool is_divided = word[1] == 'c';
  Card slice = board.whole;
  slice.instance = board.slices.empty() ? 1 : board.slices.back().instance + 1;
  slice.eighths = size == 3 || size == 7 ? size + 1 : size;
  slice.sevenths = is_divided ? 1 : size;
  slice.profile = (is_divided ? "1c." : "") + std::to_string(size) + "g." +
                  std::to_string((slice.bytes() >> 30U) + 1) + "gb";
  for (int n = 0; n < (is_divided ? size : 1); ++n) {
    slice.uuid[1] = static_cast<unsigned char>(board.slices.size());
    board.slices.push_back(slice);
  }
}

// `place` is in the list, and `number` among the cards that have not dropped out.
Board board_of(const std::string& text, int place, int number) {
  const std::vector<std::string> words = parts_of(text, '+');
  require(!words.empty());
  const auto* model = std::ranges::find(kModels, words[0], &Model::key);
  require(model != kModels.end());
  Board board{{.model = model, .number = number, .uuid = kFirstUuid}};
  board.whole.uuid[0] += place;
  for (const std::string& word : words) {
    if (word.size() == 3 && word.starts_with("id")) board.whole.uuid.fill(0x11 * (word[2] - '0'));
  }
  for (const auto& [word, fault] : kFaults) {
    if (std::ranges::count(words, word) != 0) board.whole.fault = fault;
  }
  board.whole.whole_uuid = board.whole.uuid;
  if (std::ranges::count(words, "exclusive") != 0) board.whole.mode = CU_COMPUTEMODE_EXCLUSIVE_PROCESS;
  if (std::ranges::count(words, "prohibited") != 0) board.whole.mode = CU_COMPUTEMODE_PROHIBITED;
  for (const std::string& word : words) {
    const bool is_instance = word.size() == 2 && word[0] >= '1' && word[0] <= '7';
    board.is_in_mig_mode |= is_instance || word == "mig";
    if (is_instance) add_instance(board, word);
  }
  return board;
}

// The list is read up to its first entry that names no card. A card in MIG mode stands for its slices.
std::vector<Card> named_cards() {
  const char* list = std::getenv("CUDA_VISIBLE_DEVICES");
  std::vector<Card> named;
  for (const std::string& entry : list == nullptr ? std::vector<std::string>{""} : parts_of(list, ',')) {
    const std::size_t before = named.size();
    const auto is_named = [&](const Card& card) {
      return entry.size() > 4 && card.uuid_text().starts_with(entry);
    };
    for (const auto& [whole, is_in_mig_mode, slices] : boards()) {
      const bool takes_all = list == nullptr || entry == std::to_string(whole.number) || is_named(whole);
      if (takes_all && !is_in_mig_mode) named.push_back(whole);
      for (const Card& slice : slices) {
        if (takes_all || is_named(slice)) named.push_back(slice);
      }
    }
    if (named.size() == before) break;
  }
  return named;
}

}  // namespace

std::string setting(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value == nullptr ? otherwise : value;
}

std::string Card::name() const { return std::string(model->name) + (instance == 0 ? "" : " MIG " + profile); }

std::string Card::uuid_text() const {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text = instance == 0 ? "GPU" : "MIG";
  for (std::size_t n = 0; n < uuid.size(); ++n) {
    if (n == 0 || (n >= 4 && n <= 10 && n % 2 == 0)) text += '-';
    text += {kDigits[uuid[n] / 16], kDigits[uuid[n] % 16]};
  }
  return text;
}

const std::vector<Board>& boards() {
  static const std::vector<Board> all = [] {
    std::vector<Board> made;
    for (int place = 0; const std::string& text : parts_of(setting("SIMULATED_CARDS", "small"), ',')) {
      Board board = board_of(text, place++, static_cast<int>(made.size()));
      const bool has_dropped_out = access(file_named("gone-" + board.whole.uuid_text()).c_str(), F_OK) == 0;
      if (!has_dropped_out) made.push_back(std::move(board));
    }
    return made;
  }();
  return all;
}

// As NVIDIA's MIG guide has it, under "CUDA Device Enumeration".
std::vector<Card> visible_cards() {
  const bool shows_one_slice = std::stoi(setting("SIMULATED_RELEASE", "580")) < kFirstReleaseWithManySlices;
  std::vector<Card> shown;
  for (const Card& card : named_cards()) {
    if (shows_one_slice && card.instance != 0) return {card};
    const auto is_its_twin = [&](const Card& one) {
      return one.number == card.number && one.instance == card.instance;
    };
    if (std::ranges::none_of(shown, is_its_twin)) shown.push_back(card);
  }
  return shown;
}

int take_card(const Card& card) {
  const int file = open(file_named(card.uuid_text()).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
  require(file >= 0, CUDA_ERROR_OPERATING_SYSTEM);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return file;
  close(file);
  std::ofstream(file_named("refused"), std::ios::app) << getpid() << '\n';
  return -1;
}

}  // namespace lockstep::mock
