#include "harness/doctor/evidence.hpp"

#include <algorithm>
#include <charconv>
#include <set>
#include <tuple>

#include "base/error.hpp"
#include "base/system/kernel_module.hpp"
#include "base/text.hpp"
#include "harness/doctor/watcher/format.hpp"

namespace lockstep::doctor {
namespace {

std::optional<int> int_in(const Fields& fields, const std::string& key) {
  const std::optional<std::uint64_t> number = number_in(fields, key);
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

Event event_of(const Fields& fields) {
  Event event{.kind = text_in(fields, "event"),
              .pid = number_in(fields, "pid").value_or(0),
              .program = text_in(fields, "program"),
              .library = text_in(fields, "library"),
              .name = text_in(fields, "name"),
              .by = text_in(fields, "by"),
              .through = text_in(fields, "through"),
              .version = int_in(fields, "version").value_or(0),
              .asked = int_in(fields, "asked").value_or(0),
              .function = text_in(fields, "function"),
              .code = int_in(fields, "code"),
              .forked_from = number_in(fields, "forked_from").value_or(0),
              .preload = text_in(fields, "LD_PRELOAD"),
              .address_limit = number_in(fields, "address_limit"),
              .data_limit = number_in(fields, "data_limit"),
              .map = parse_address_map(text_in(fields, "map"))};
  for (const auto& [key, value] : fields) {
    if (key == "CUDA_VISIBLE_DEVICES") event.visible_devices = value;
    if (key.starts_with("/dev/")) event.device_files[key] = int_in(fields, key).value_or(0);
  }
  return event;
}

}  // namespace

Fields parse_fields(const std::vector<std::string>& texts) {
  Fields fields;
  for (const std::string& text : texts) {
    if (const std::size_t at = text.find('='); at != std::string::npos)
      fields[text.substr(0, at)] = text.substr(at + 1);
  }
  return fields;
}

std::string text_in(const Fields& fields, const std::string& key) {
  const auto found = fields.find(key);
  return found == fields.end() ? "" : found->second;
}

std::optional<std::uint64_t> number_in(const Fields& fields, const std::string& key) {
  const std::string text = text_in(fields, key);
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::vector<const Event*> Evidence::all(std::string_view kind) const {
  std::vector<const Event*> found;
  for (const Event& event : events) {
    if (event.kind == kind) found.push_back(&event);
  }
  return found;
}

std::vector<const Event*> Evidence::calls() const {
  std::vector<const Event*> calls = all("call");
  std::set<std::tuple<std::uint64_t, std::string, std::optional<int>>> met;
  std::erase_if(calls,
                [&](const Event* call) { return !met.emplace(call->pid, call->library, call->code).second; });
  return calls;
}

const Event* Evidence::load_before(const Event& call) const {
  const Event* best = nullptr;
  for (const Event* load : all("loaded")) {
    // A forked child has it from an earlier process.
    if (load < &call && load->library == call.library && load->program == call.program &&
        (best == nullptr || best->pid != call.pid))
      best = load;
  }
  return best;
}

Watch::Watch() {
  const std::string watcher = installation_root() / "libexec" / "lockstep" / "lockstep-watcher.so";
  std::error_code ignored;
  if (!fs::exists(watcher, ignored)) throw Error("this installation lacks {}", watcher);
  if (watcher.find(':') != std::string::npos)
    throw Error("LD_AUDIT cannot name {}, whose path has a colon; move Lockstep to another folder", watcher);
  std::vector<std::string> auditors = split(environment("LD_AUDIT"), ':');
  std::erase_if(auditors, [&](const std::string& one) { return one.empty() || one == watcher; });
  auditors.push_back(watcher);
  variables_ = {"LD_AUDIT=" + join(auditors, ":"),
                fmt::format("{}={}", kFolderVariable, fs::absolute(folder_.path()).string())};
}

Evidence Watch::evidence() const {
  Evidence evidence{.kernel_module = kernel_module_version()};
  std::multimap<std::uint64_t, Event> by_time;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_.path())) {
    if (file.path().extension() == kSeenSuffix) {
      ++evidence.processes;
      continue;
    }
    std::vector<std::string> texts = split(read_file(file.path()), '\0');
    texts.pop_back();  // nothing, or a field that was cut short
    const Fields fields = parse_fields(texts);
    if (fields.contains("library")) {
      by_time.emplace(number_in(fields, "time").value_or(0), event_of(fields));
    } else {
      ++evidence.unreadable;
    }
  }
  for (auto& [time, event] : by_time) evidence.events.push_back(std::move(event));
  return evidence;
}

std::string release_of(const std::string& library) {
  constexpr std::string_view kStem = "libcuda.so.";
  std::error_code missing;
  const std::string name = fs::canonical(library, missing).filename();
  // WSL's is libcuda.so.1.1, which is no release.
  if (!glob_matches("libcuda.so.???.*", name) || !is_dotted_number(name.substr(kStem.size()))) return "";
  return name.substr(kStem.size());
}

}  // namespace lockstep::doctor
