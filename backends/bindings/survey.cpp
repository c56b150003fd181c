#include "backends/bindings/survey.hpp"

#include <algorithm>
#include <cstdlib>

#include "backends/bindings/device.hpp"
#include "backends/bindings/identity.hpp"
#include "backends/bindings/native.hpp"
#include "backends/bindings/nvml.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace lockstep::cuda {
namespace {

constexpr std::string_view kAdvice = "`lockstep doctor` says more";
constexpr Version kOldestDriver = 11040;  // the first with cuDeviceGetUuid_v2
constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

std::vector<std::string> names_not_among(const std::vector<Card>& shown) {
  std::vector<std::string> names;
  if (const std::string visible = environment(kVisible); !visible.empty()) {
    names = split(visible, ',');
  } else {
    for (const Nvml::Listed& card : Nvml().cards()) {
      if (!card.is_in_mig_mode) names.push_back(card.uuid);
      names.insert(names.end(), card.slices.begin(), card.slices.end());
    }
  }
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::count(shown, name, &Card::uuid) != 0; });
  return names;
}

Survey without_a_device() {
  const auto is_unsliced = [](const Nvml::Listed& card) {
    return card.is_in_mig_mode && card.slices.empty();
  };
  const bool lacks_a_slice =
      std::getenv(kVisible) == nullptr && std::ranges::any_of(Nvml().cards(), is_unsliced);
  return {.why_none = std::string(lacks_a_slice ? kWhyNoSlice : "the CUDA driver sees no device")};
}

}  // namespace

std::string version_text(Version version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

// CUDA 8 dropped the mode 1, which was exclusive to a thread.
ComputeMode compute_mode_of(int attribute) {
  if (attribute == CU_COMPUTEMODE_DEFAULT) return ComputeMode::Default;
  return attribute == CU_COMPUTEMODE_PROHIBITED ? ComputeMode::Prohibited : ComputeMode::ExclusiveProcess;
}

std::string name_of(ComputeMode mode) {
  return std::array{"default", "exclusive-process", "prohibited"}.at(static_cast<std::size_t>(mode));
}

bool Card::is_slice() const { return uuid.starts_with(kSlicePrefix); }

// The profile 1c.3g.40gb is one of several compute instances in a GPU instance 3g.40gb, whose memory they
// share.
std::string Card::memory() const {
  const std::size_t profile = name.rfind("c.");
  return is_slice() && profile != std::string::npos ? parent + name.substr(profile) : uuid;
}

// Drivers before 570 show one slice, and no whole card beside it. Later ones show one of each GPU instance.
bool may_hide_others(const std::vector<Card>& shown) {
  return std::ranges::any_of(shown, &Card::is_slice) ||
         environment(kVisible).find(kSlicePrefix) != std::string::npos;
}

Survey survey(const std::string& libcuda) {
  const std::string path = libcuda.empty() ? kDefaultDriver : libcuda;
  std::unique_ptr<Binding> driver;
  try {
    driver = driver_binding(path);
  } catch (const Error& error) {
    // The loader names the file that it missed, which may be one that an installed driver depends on.
    const std::string absent =
        fmt::format("cannot load {}: cannot open shared object file: No such", kDefaultDriver);
    if (!libcuda.empty() || !std::string_view(error.what()).starts_with(absent))
      throw Error("{}; {}", error.what(), kAdvice);
    return {.why_none = "no CUDA driver is installed"};
  }
  const auto check = [&](Code code, std::string_view verb) {
    if (code != kSuccess)
      throw Error("the CUDA driver fails {}: {}; {}", verb, describe(*driver, code), kAdvice);
  };

  const Code started = driver->init();
  if (started == kStubLibrary) {
    throw Error(
        "libcuda is the toolkit's stub, which is only for linking; take its folder off LD_LIBRARY_PATH "
        "or give the driver's with --libcuda; {}",
        kAdvice);
  }
  if (started == kNoDevice) return without_a_device();
  check(started, "to start");

  int count = 0;
  check(driver->device_count(count), "to count devices");
  if (count == 0) return without_a_device();
  const SharedLibrary library(path);
  Survey found;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Card card{.ordinal = ordinal};
    CUdevice device = 0;
    int major = 0;
    int minor = 0;
    check(driver->driver_version(card.driver), "to give its version");
    if (card.driver < kOldestDriver) {
      throw Error("the driver is that of CUDA {}, and the oldest that Lockstep supports is {}",
                  version_text(card.driver), version_text(kOldestDriver));
    }
    check(driver->device_name(ordinal, card.name), "to name a device");
    check(LOCKSTEP_CALL(library, kNotSupported, cuDeviceGet, &device, ordinal), "to find a device");
    check(identify(library, device, card), "to identify a device");
    check(driver->attribute(ordinal, Attribute::CapabilityMajor, major), "to describe a device");
    check(driver->attribute(ordinal, Attribute::CapabilityMinor, minor), "to describe a device");
    if (int mode = 0; driver->attribute(ordinal, Attribute::ComputeMode, mode) == kSuccess)
      card.mode = compute_mode_of(mode);
    card.arch = (10 * major) + minor;
    found.cards.push_back(std::move(card));
  }
  if (may_hide_others(found.cards)) found.other_names = names_not_among(found.cards);
  return found;
}

int select_card(const std::string& uuid, const std::string& libcuda) {
  setenv(kVisible, uuid.c_str(), 1);
  const std::vector<Card> cards = survey(libcuda).cards;
  const auto found = std::ranges::find(cards, uuid, &Card::uuid);
  if (found == cards.end()) throw Error("the CUDA driver no longer sees the card {}", uuid);
  return found->ordinal;
}

}  // namespace lockstep::cuda
