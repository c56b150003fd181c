#include "harness/farm/farm_file.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/toml/toml_file.hpp"
#include "harness/cli/options.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/plan/selection.hpp"
#include "harness/run/plan/targets.hpp"

namespace lockstep::farm {
namespace {

using Words = std::vector<std::string>;

constexpr std::uint64_t kLargestFile = 1U << 20U;
constexpr std::time_t kHour = 3600;
constexpr std::time_t kLongestSpan = kHour * 24 * 7;
constexpr std::size_t kLongestName = 64;

// An option that the farm sets, or could not work with, and what to use in its place.
struct Reserved {
  std::string_view option;
  std::string_view instead = "the farm needs it as it is";
};

constexpr auto kReservedForSbatch = std::to_array<Reserved>({{"--partition", "use the key 'partition'"},
                                                             {"--nodelist", "use the key 'nodes'"},
                                                             {"--nodefile", "use the key 'nodes'"},
                                                             {"--nodes", "each job has one node"},
                                                             {"--exclude", "use the key 'exclude'"},
                                                             {"--requeue", "use the key 'retries'"},
                                                             {"--test-only", "use lockstep farm --dry-run"},
                                                             {"--array"},
                                                             {"--chdir"},
                                                             {"--clusters"},
                                                             {"--error"},
                                                             {"--job-name"},
                                                             {"--open-mode"},
                                                             {"--output"},
                                                             {"--quiet"},
                                                             {"--uid"},
                                                             {"--wait"},
                                                             {"--wrap"}});

constexpr auto kReservedForRun = std::to_array<Reserved>({{"--backend", "use the key 'backends'"},
                                                          {"--arch", "use the key 'archs'"},
                                                          {"--tier", "use the key 'tier'"},
                                                          {"--shard", "use the key 'split'"},
                                                          {"--device", "use the key 'cards'"},
                                                          {"--require-gpu", "use the key 'cards'"},
                                                          {"--skip-without-gpu", "use the key 'cards'"},
                                                          {"--seed", "use lockstep farm --seed"},
                                                          {"--out", "use lockstep farm --out"},
                                                          {"--resume", "every job has it"}});

// "1h30m" in seconds, or nothing.
std::optional<std::time_t> span_in(std::string_view text) {
  std::time_t total = 0;
  if (text.empty()) return std::nullopt;
  for (const auto& [unit, seconds] : {std::pair{'h', kHour}, {'m', 60}, {'s', 1}}) {
    const std::size_t end = text.find(unit);
    if (end == std::string_view::npos) continue;
    const std::string digits(trimmed(text.substr(0, end)));
    if (!is_made_of(digits, kDigits) || digits.size() > 6) return std::nullopt;
    total += std::stol(digits) * seconds;
    text.remove_prefix(end + 1);
  }
  return text.empty() && total <= kLongestSpan ? std::optional(total) : std::nullopt;
}

// When the local clock next shows "06:30", or nothing.
std::optional<std::time_t> next_time_of_day(const std::string& text, std::time_t now) {
  std::tm clock{};
  const char* end = strptime(text.c_str(), "%H:%M", &clock);
  if (end == nullptr || *end != '\0') return std::nullopt;
  for (int days = 0;; ++days) {
    std::tm day{};
    static_cast<void>(localtime_r(&now, &day));
    day.tm_mday += days;
    day.tm_hour = clock.tm_hour;
    day.tm_min = clock.tm_min;
    day.tm_sec = 0;
    day.tm_isdst = -1;
    if (const std::time_t then = std::mktime(&day); then > now) return then;
  }
}

std::time_t read_deadline(const std::string& text, std::time_t now) {
  if (const auto span = span_in(text); span && *span > 0) return now + *span;
  if (const auto time = next_time_of_day(text, now)) return *time;
  throw Error(R"(deadline takes a span up to a week, such as "5h30m", or a time, such as "06:30", not '{}')",
              shortened(text));
}

std::time_t read_patience(const std::string& text) {
  if (const auto span = span_in(text)) return *span;
  throw Error(R"(patience takes a span up to a week, such as "20m", not '{}')", shortened(text));
}

// sbatch would take a bare word for the script, and takes any start of an option's name for that option.
void check_for_sbatch(const std::string& word) {
  const std::string name = word.substr(0, word.find('='));
  if (name.size() < 3 || !name.starts_with("--") || name != plain_name(name))
    throw Error("sbatch takes long options, each in one string, such as \"--account=ci\", not '{}'", word);
  for (const auto& [option, instead] : kReservedForSbatch) {
    if (option.starts_with(name)) throw Error("sbatch cannot have {}; {}", option, instead);
  }
}

void check_for_run(const std::string& word) {
  for (const auto& [option, instead] : kReservedForRun) {
    if (option == word.substr(0, word.find('='))) throw Error("options cannot have {}; {}", option, instead);
  }
}

// scontrol would take a path for a file to read.
void check_nodes(const std::string& text) {
  std::string bare = text;
  std::erase_if(bare, [](char c) { return is_one_of(c, "[],."); });
  if (bare != plain_name(bare) || text.starts_with('-'))
    throw Error("'{}' is no list of nodes, such as \"gpu[01-08],gpu12\"", shortened(text));
}

void check_backend(const std::string& text) { parse_command_line({"run", "--backend", text}); }
void check_arch(const std::string& text) { parse_command_line({"run", "--arch", text}); }

// As `lockstep run` will read them, so that a slip shows now and not in the morning.
Options read_options(const Words& options) {
  Words words{"run"};
  for (std::size_t n = 0; n < options.size(); ++n) {
    // That folder need only be on the nodes.
    if (options[n] == "--toolkit" && n + 1 < options.size()) {
      ++n;
    } else if (!options[n].starts_with("--toolkit=")) {
      words.push_back(options[n]);
    }
  }
  const Invocation invocation = parse_command_line(words);
  if (invocation.command != Command::Run) throw Error("with these options nothing would run");
  if (!invocation.options.filters.empty())
    throw Error("'{}' is no option; use the key 'filters'", invocation.options.filters[0]);
  return invocation.options;
}

void check_options_suit(const std::string& backend, const Options& options) {
  std::string option = compiles_for_cards(backend) ? "" : compiler_option_in(options);
  if (is_built_in(backend) && !options.python.empty()) option = "--python";
  if (!is_built_in(backend) && !options.fault.empty()) option = "--fault";
  if (!option.empty()) throw Error("{} is not for {}; give that backend a group of its own", option, backend);
}

class Reader {
 public:
  explicit Reader(const fs::path& path) : file_(read_file(path, kLargestFile), path.string()) {}

  Farm farm(const fs::path& folder, std::time_t now) {
    const toml::table& root = file_.root();
    file_.require_schema(1);
    file_.allow_keys(root,
                     {"schema", "deadline", "patience", "retries", "program", "sbatch", "setup", "group"});
    const std::string deadline = text(root, "deadline", "8h");
    const std::string patience = text(root, "patience", "30m");
    Farm farm{.folder = folder,
              .program = folder / text(root, "program", fs::read_symlink("/proc/self/exe")),
              .deadline = file_.at(place(root, "deadline"), [&] { return read_deadline(deadline, now); }),
              .patience = file_.at(place(root, "patience"), [&] { return read_patience(patience); }),
              .retries = root.contains("retries") ? file_.natural(place(root, "retries"), "retries") : 3};
    const toml::node* groups = root.get("group");
    if (groups == nullptr || !groups->is_array_of_tables())
      throw file_.error(place(root, "group"), "the file needs a [[group]] that says what to run, and where");
    std::set<std::string> names;
    for (const toml::node& table : *groups->as_array()) {
      const Group& one = farm.groups.emplace_back(group(*table.as_table(), farm.groups.size() + 1));
      if (!names.insert(one.name).second)
        throw file_.error(table, fmt::format("two groups are called {}; give one a name", one.name));
    }
    return farm;
  }

 private:
  static const toml::node& place(const toml::table& table, std::string_view key) {
    const toml::node* node = table.get(key);
    return node == nullptr ? table : *node;
  }

  // sbatch refuses a script that has a NUL, or a line that ends as on Windows.
  [[nodiscard]] std::string text(const toml::node& node, std::string_view what) const {
    std::string value = replace_all(file_.string(node, what), "\r\n", "\n");
    if (trimmed(value).empty()) throw file_.error(node, fmt::format("{} has an empty string", what));
    if (const std::string seen = replace_all(value, "\t", " "); seen != printable(seen))
      throw file_.error(node, fmt::format("{} has a control character", what));
    return value;
  }

  [[nodiscard]] std::string text(const toml::table& table, std::string_view key,
                                 const std::string& otherwise) const {
    return table.contains(key) ? text(place(table, key), key) : otherwise;
  }

  // One string will do for an array of one.
  Words list(const toml::table& table, std::string_view key,
             void (*check)(const std::string&) = nullptr) const {
    Words words;
    const auto add = [&](const toml::node& node) {
      words.push_back(text(node, key));
      if (check != nullptr) file_.at(node, [&] { check(words.back()); });
    };
    if (const toml::array* array = table.get_as<toml::array>(key)) {
      if (array->empty() && (key == "nodes" || key == "backends" || key == "filters"))
        throw file_.error(*array, fmt::format("{} is empty", key));
      for (const toml::node& node : *array) add(node);
    } else if (table.contains(key)) {
      add(place(table, key));
    }
    return words;
  }

  Words inherited(const toml::table& table, std::string_view key,
                  void (*check)(const std::string&) = nullptr) const {
    Words words = list(file_.root(), key, check);
    std::ranges::copy(list(table, key, check), std::back_inserter(words));
    return words;
  }

  Group group(const toml::table& table, std::size_t number) {
    file_.allow_keys(table, {"name", "partition", "nodes", "exclude", "backends", "archs", "tier", "filters",
                             "options", "cards", "split", "sbatch", "setup"});
    Group group{.partition = text(table, "partition", ""),
                .nodes = join(list(table, "nodes", check_nodes), ","),
                .exclude = join(list(table, "exclude", check_nodes), ","),
                .backends = list(table, "backends", check_backend),
                .archs = list(table, "archs", check_arch),
                .tier = text(table, "tier", "quick"),
                .filters = list(table, "filters"),
                .options = list(table, "options", check_for_run),
                .sbatch = inherited(table, "sbatch", check_for_sbatch),
                .setup = inherited(table, "setup")};
    if (group.partition.empty() && group.nodes.empty())
      throw file_.error(table, "a group needs a partition, or nodes, or both");
    group.name = text(table, "name",
                      group.partition.empty() ? fmt::format("group{}", number) : plain_name(group.partition));
    if (group.name != plain_name(group.name) || group.name.size() > kLongestName) {
      throw file_.error(place(table, "name"),
                        fmt::format("a name has at most {} letters, digits, '_' and '-'", kLongestName));
    }
    if (group.backends.empty()) group.backends = {"nvrtc"};
    if (const toml::node* split = table.get("split")) {
      if (!split->is_boolean()) throw file_.error(*split, "split must be true or false");
      group.split = split->as_boolean()->get();
    }
    read_cards(group, table);
    check_runs(group, table);
    return group;
  }

  void read_cards(Group& group, const toml::table& table) const {
    const toml::node* cards = table.get("cards");
    if (cards != nullptr && cards->value_or(std::string_view()) != "all")
      group.cards = file_.natural(*cards, "cards, unless it is \"all\",");
    const bool could = !std::ranges::all_of(group.backends, runs_only_on_cpu);
    group.uses_cards = could && group.cards != 0;
    if (!could && cards != nullptr && group.cards != 0)
      throw file_.error(*cards, "these backends run on the CPU, and would test no card");
  }

  void check_runs(const Group& group, const toml::table& table) {
    if (std::set(group.backends.begin(), group.backends.end()).size() != group.backends.size())
      throw file_.error(place(table, "backends"), "a backend is named twice");
    if (!group.archs.empty() && std::ranges::none_of(group.backends, compiles_for_cards))
      throw file_.error(place(table, "archs"), "archs is for the nvrtc, nvcc and clang backends");
    Options options = file_.at(place(table, "options"), [&] { return read_options(group.options); });
    for (const std::string& backend : group.backends)
      file_.at(place(table, "options"), [&] { check_options_suit(backend, options); });
    options.tier = file_.at(place(table, "tier"),
                            [&] { return parse_command_line({"run", "--tier", group.tier}).options.tier; });
    options.filters = group.filters;
    // A picture brings cases of its own, and need only be on the nodes.
    if (group.filters.empty() || !options.pictures.empty()) return;
    if (!catalogue_) catalogue_.emplace(Words());
    file_.at(place(table, "filters"), [&] { select_cases(catalogue_->cases(), options); });
  }

  TomlFile file_;
  std::optional<Catalogue> catalogue_;
};

}  // namespace

Farm read_farm(const fs::path& path, std::time_t now) {
  return Reader(path).farm(fs::weakly_canonical(fs::absolute(path).parent_path()), now);
}

bool compiles_for_cards(const std::string& backend) { return is_built_in(backend) && backend != "host"; }

bool runs_only_on_cpu(const std::string& backend) { return backend == "host" || backend == "numpy"; }

}  // namespace lockstep::farm
