// What a binding says of a device.

#include <algorithm>

#include "backends/bindings/names.hpp"
#include "backends/bindings/uuid.hpp"
#include "base/text.hpp"
#include "suites/runtime/nvml.hpp"
#include "suites/runtime/session.hpp"

namespace lockstep::runtime {
namespace {

using bindings::Constant;

Session on_a_card(Check& check, const Verbs& verbs) {
  if (!launcher_of(check).has_driver() && launcher_of(check).target().backend == "host")
    throw NoResult(NoResult::Kind::Unsupported, "there is no driver on the CPU");
  return Session::with_context(check, verbs);
}

// How a wrong number may have come from the right one.
std::string_view likely_cause(std::int64_t got, std::int64_t right) {
  if (right == 0) return "";
  if (got == static_cast<std::uint32_t>(right * 1000) || got == static_cast<std::int32_t>(right * 1000) ||
      got == right * 1000 || got == right / 1000)
    return "; the unit is off by 1000, as between kHz and Hz or MHz";
  if (got == right * 8 || got * 8 == right) return "; the unit is off by 8, as between bits and bytes";
  if (right > UINT32_MAX && got == UINT32_MAX) return "; a symbol without its _v2 gives this";
  return got == static_cast<std::uint32_t>(right) || got == static_cast<std::int32_t>(right)
             ? "; it was cut to 32 bits"
             : "";
}

void expect_number(Check& check, std::string_view what, std::int64_t got, std::int64_t right) {
  check.expect_true(got == right, fmt::format("{} is not the driver's\nit is {}, not {}{}", what, got, right,
                                              likely_cause(got, right)));
}

void every_attribute(Check& check) {
  Session session = on_a_card(check, {"attribute"});
  std::size_t lacking = 0;
  for (const auto& [name, number] : bindings::attributes()) {
    const std::optional<int> right = session.probe.attribute(number);
    if (!right) continue;
    int got = 0;
    const Code code = session.binding->attribute(0, static_cast<cuda::Attribute>(number), got);
    if (code == cuda::kNotSupported) {
      ++lacking;
    } else if (code == kSuccess) {
      expect_number(check, fmt::format("the attribute {}", name), got, *right);
    } else {
      check.expect_true(false,
                        fmt::format("the attribute {} was refused with {}", name, session.describe(code)));
    }
  }
  if (lacking != 0)
    check.note(fmt::format("the binding has no name for {} of the driver's attributes", lacking));
}

void record_of_properties(Check& check) {
  Session session = on_a_card(check, {"properties"});
  cuda::Properties record;
  session.require_success(session.binding->properties(0, record), "asking for the device's properties");
  for (const auto& [name, got] : record) {
    const auto attribute = std::ranges::find(bindings::attributes(), name, &Constant::name);
    std::optional<std::int64_t> right;
    if (name == cuda::kTotalMemory) right = session.probe.total_memory();
    if (attribute != bindings::attributes().end()) right = session.probe.attribute(attribute->number);
    if (right) {
      expect_number(check, "the property " + name, got, *right);
    } else {
      check.note(fmt::format("the driver has no attribute {} to compare with", first_line(name)));
    }
  }
}

void identity(Check& check) {
  Session session = on_a_card(check, {"device_count"});
  const cuda::Card card = launcher_of(check).target().card.value_or(cuda::Card{});
  const auto is_answered = [&](Code code, std::string_view what) {
    if (code == cuda::kNotSupported) check.note(fmt::format("the binding does not give {}", what));
    if (code != cuda::kNotSupported) session.require_success(code, fmt::format("asking for {}", what));
    return code == kSuccess;
  };
  if (int count = 0; is_answered(session.binding->device_count(count), "the number of devices"))
    expect_number(check, "the number of visible devices", count, 1);
  if (int version = 0; is_answered(session.binding->driver_version(version), "the driver's version"))
    expect_number(check, "the driver's version", version, card.driver);
  if (std::string name; is_answered(session.binding->device_name(0, name), "the name"))
    check.expect_true(name == card.name,
                      fmt::format("the name is not the driver's\nit is '{}', not '{}'", name, card.name));
  if (std::array<std::uint8_t, 16> uuid{}; is_answered(session.binding->device_uuid(0, uuid), "the UUID")) {
    const std::string got = cuda::uuid_text(card.is_slice() ? cuda::kSlicePrefix : cuda::kCardPrefix, uuid);
    // Only cuDeviceGetUuid_v2 promises a slice's own.
    const bool is_its_cards = cuda::uuid_text(cuda::kCardPrefix, uuid) == card.parent;
    if (is_its_cards) check.note("the binding gives the UUID of the whole card, not of its slice");
    check.expect_true(got == card.uuid || is_its_cards,
                      fmt::format("the UUID is not the driver's\nit is {}, not {}", got, card.uuid));
  }
}

void memory_sizes(Check& check) {
  Session session = on_a_card(check, {"memory_info"});
  const auto right = static_cast<std::int64_t>(session.probe.total_memory());
  std::uint64_t free = 0;
  std::uint64_t total = 0;
  if (const Code code = session.binding->device_memory(0, total); code != cuda::kNotSupported) {
    session.require_success(code, "asking for the device's memory");
    expect_number(check, "the device's memory", static_cast<std::int64_t>(total), right);
  }
  expect_in_one_of_three(check, [&] {
    const std::uint64_t before = session.probe.free_memory();
    session.require_success(session.binding->memory_info(free, total), "asking for free memory");
    const std::uint64_t after = session.probe.free_memory();
    const bool is_near =
        free + (256 * kMiB) >= std::min(before, after) && free <= std::max(before, after) + (256 * kMiB);
    return is_near ? "" : fmt::format("free memory is not the driver's\nit is {}, not about {}", free, after);
  });
  expect_number(check, "the total beside free memory", static_cast<std::int64_t>(total),
                static_cast<std::int64_t>(session.probe.usable_memory()));
}

// By whichever verbs the binding has.
cuda::Properties all_that_it_says(Session& session) {
  cuda::Properties record;
  if (const Code code = session.binding->properties(0, record); code != cuda::kNotSupported)
    session.require_success(code, "asking for the device's properties");
  for (const auto& [name, number] : bindings::attributes()) {
    if (int value = 0; session.binding->attribute(0, static_cast<cuda::Attribute>(number), value) == kSuccess)
      record.emplace(name, value);
  }
  if (std::uint64_t size = 0; session.binding->device_memory(0, size) == kSuccess)
    record.emplace(cuda::kTotalMemory, size);
  return record;
}

struct Range {
  const char* name;
  std::int64_t least;
  std::int64_t most;
  const char* unit;
};

// Each is far wider than what cards have had, and narrower than a slip of the unit.
constexpr auto kRanges = std::to_array<Range>({
    {"CLOCK_RATE", 50'000, 20'000'000, "kHz"},
    {"MEMORY_CLOCK_RATE", 100'000, 50'000'000, "kHz"},
    {"GLOBAL_MEMORY_BUS_WIDTH", 32, 65'536, "bits"},
    {"L2_CACHE_SIZE", 1 << 16, 1 << 30, "bytes"},
    {"MAX_SHARED_MEMORY_PER_BLOCK", 1 << 14, 1 << 23, "bytes"},
    {"TOTAL_CONSTANT_MEMORY", 1 << 14, INT32_MAX, "bytes"},
    {"MAX_THREADS_PER_BLOCK", 256, 16'384, "threads"},
    {"WARP_SIZE", 16, 128, "threads"},
    {"MULTIPROCESSOR_COUNT", 1, 16'384, "multiprocessors"},
    {"COMPUTE_CAPABILITY_MAJOR", 1, 29, "as in 9.0"},
    {"COMPUTE_CAPABILITY_MINOR", 0, 9, "as in 9.0"},
    {cuda::kTotalMemory, 1 << 27, 1LL << 44, "bytes"},
});

// Only this and NVML can show that the driver itself is wrong.
void plausibility(Check& check) {
  Session session = on_a_card(check, {"attribute"});
  const cuda::Properties record = all_that_it_says(session);
  for (const auto& [name, least, most, unit] : kRanges) {
    if (!record.contains(name)) continue;
    const std::int64_t got = record.at(name);
    check.expect_true(
        got >= least && got <= most,
        fmt::format("{} is implausible\nit is {}, not from {} to {} ({})", name, got, least, most, unit));
  }
}

void against_nvml(Check& check) {
  Session session = on_a_card(check, {"attribute"});
  const cuda::Properties record = all_that_it_says(session);
  for (const auto& [name, theirs] : ask_nvml(launcher_of(check).target().card.value_or(cuda::Card{}))) {
    if (!record.contains(name)) continue;
    const std::int64_t got = record.at(name);
    // NVML gives the highest clocks, and counts the memory and the bus that ECC and the driver take.
    const std::int64_t factor = name.starts_with("COMPUTE_") ? 1 : 4;
    check.expect_true(got <= theirs * factor && theirs <= got * factor,
                      fmt::format("{} is far from NVML's\nit is {}, and NVML says {}", name, got, theirs));
  }
}

}  // namespace

std::vector<Scenario> query_scenarios() {
  return {{"query/none/attributes", every_attribute}, {"query/none/properties", record_of_properties},
          {"query/none/identity", identity},          {"query/none/memory", memory_sizes, true},
          {"query/none/plausible", plausibility},     {"query/none/nvml", against_nvml}};
}

}  // namespace lockstep::runtime
