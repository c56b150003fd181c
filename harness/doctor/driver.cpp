#include "harness/doctor/driver.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "harness/doctor/watcher/format.hpp"
#include "harness/run/supervisor/card_access.hpp"

namespace lockstep::doctor {
namespace {

constexpr const char* kSystemDriver = "libcuda.so.1";

struct DriverReport {
  Fields fields;
  std::string death;  // how the child ended, unless it finished
};

DriverReport ask_driver(const std::string& libcuda, const std::vector<std::string>& variables,
                        Seconds limit) {
  Process child({installation_root() / "libexec" / "lockstep" / "lockstep-devices", libcuda}, variables);
  std::vector<std::string> lines;
  std::string line;
  Process::Event event{};
  while ((event = child.next(line, limit)) == Process::Event::Line) lines.push_back(line);
  const Exit exit = child.stop();
  if (event == Process::Event::TimedOut)
    return {parse_fields(lines), fmt::format("did not answer within {} s", limit.count())};
  return {parse_fields(lines), exit.ok() ? "" : exit.describe()};
}

Device device_of(const Fields& fields, int ordinal, cuda::Version version) {
  const auto key = [&](std::string_view name) { return fmt::format("{}.{}", ordinal, name); };
  const auto number = [&](std::string_view name) { return number_in(fields, key(name)); };
  const auto arch = static_cast<int>((10 * number("major").value_or(0)) + number("minor").value_or(0));
  return {.card = {ordinal, text_in(fields, key("name")), text_in(fields, key("uuid")), arch, version,
                   cuda::compute_mode_of(static_cast<int>(number("mode").value_or(0))),
                   text_in(fields, key("parent"))},
          .pci = text_in(fields, key("pci")),
          .memory_bytes = number("bytes"),
          .multiprocessors = number("multiprocessors"),
          .clock_khz = number("clock_khz"),
          .memory_clock_khz = number("memory_clock_khz"),
          .bus_bits = number("bus_bits")};
}

void settle(Driver& driver, const DriverReport& answers, const Evidence& evidence, bool is_named) {
  const std::string error = text_in(answers.fields, "error");
  // The loader names the file that it missed, which may be one that an installed driver depends on.
  if (!is_named && error.starts_with(fmt::format("cannot load {}: cannot open shared object file: No such",
                                                 kSystemDriver))) {
    driver.state = Driver::State::Absent;
    driver.findings = {no_driver(kSystemDriver, driver.kernel_module)};
  } else if (!error.empty()) {
    driver.findings = {
        {"unusable-driver", fmt::format("The driver cannot be used: {}.", error),
         is_named ? "Give --libcuda the path of a whole driver library." : "Install the driver again."}};
  } else if (!answers.death.empty()) {
    driver.findings = {
        {"unknown",
         fmt::format("The process that started the driver {}. The cause is not known.", answers.death),
         "See whether nvidia-smi works here, and look for NVRM lines in dmesg."}};
  } else if (driver.code == 0 && !driver.devices.empty()) {
    driver.state = Driver::State::Works;
  } else {
    if (driver.code == 0 || driver.code == kNoDevice) driver.state = Driver::State::NoDevice;
    const std::vector<const Event*> calls = evidence.calls();
    const Event unwatched{.library = driver.library, .code = driver.code};
    driver.findings = diagnose(calls.empty() ? unwatched : *calls.front(), evidence);
  }
}

// Those that the driver shows to no process beside the first ones.
void add_hidden_devices(Driver& driver, const std::string& libcuda, Seconds limit) {
  const std::vector<cuda::Card> shown = driver.survey().cards;
  if (!cuda::may_hide_others(shown)) return;
  for (const cuda::Card& card : survey_apart(libcuda, limit).cards) {
    if (std::ranges::count(shown, card.uuid, &cuda::Card::uuid) != 0) continue;
    const DriverReport answers = ask_driver(libcuda, {"CUDA_VISIBLE_DEVICES=" + card.uuid}, limit);
    driver.devices.emplace_back(device_of(answers.fields, 0, driver.version)).card = card;
  }
}

void try_devices(Driver& driver, const std::string& libcuda) {
  for (const Device& device : driver.devices) {
    try {
      require_free(device.card, libcuda);
    } catch (const Error&) {
      ++driver.closed;
      driver.findings.push_back(closed_card(device.card));
    }
  }
  for (Finding& finding : driver.findings) finding.is_fatal = driver.is_closed();
}

}  // namespace

std::optional<std::uint64_t> Device::bytes_per_second() const {
  if (!memory_clock_khz || !bus_bits) return std::nullopt;
  return 2 * *memory_clock_khz * 1000 * *bus_bits / 8;
}

cuda::Survey Driver::survey() const {
  cuda::Survey machine{.why_none = "the CUDA driver does not start"};
  if (state == State::Absent) machine.why_none = "no CUDA driver is installed";
  if (state == State::NoDevice) machine.why_none = "the CUDA driver sees no device";
  for (const Device& device : devices) machine.cards.push_back(device.card);
  return machine;
}

Driver examine_driver(const std::string& libcuda, Seconds limit) {
  const Watch watch;
  const std::string name = libcuda.empty() ? kSystemDriver : libcuda;
  const DriverReport answers = ask_driver(name, watch.variables(), limit);
  const Evidence evidence = watch.evidence();
  Driver driver{.kernel_module = evidence.kernel_module,
                .version = static_cast<int>(number_in(answers.fields, "version").value_or(0))};
  if (const auto code = number_in(answers.fields, "init")) driver.code = static_cast<int>(*code);
  if (const std::vector<const Event*> loads = evidence.all("loaded"); !loads.empty()) {
    driver.library = loads.front()->library;
    driver.found = how_found(*loads.front());
    driver.release = release_of(driver.library);
  } else if (driver.code) {
    driver.library = name;
  }
  for (int ordinal = 0; std::cmp_less(ordinal, number_in(answers.fields, "count").value_or(0)); ++ordinal)
    driver.devices.push_back(device_of(answers.fields, ordinal, driver.version));
  settle(driver, answers, evidence, !libcuda.empty());
  if (driver.state == Driver::State::Works) {
    add_hidden_devices(driver, name, limit);
    try_devices(driver, name);
  } else if (driver.code == kNoDevice && driver.state == Driver::State::NoDevice &&
             survey_apart(name, limit).why_none == cuda::kWhyNoSlice) {
    driver.findings = {
        {"no-slice", "A card is in MIG mode and has no slice, so CUDA has no device there.",
         "Make one with `nvidia-smi mig -cgi PROFILE -C`, or leave the mode with `nvidia-smi -mig 0`."}};
  }
  return driver;
}

}  // namespace lockstep::doctor
