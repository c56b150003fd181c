// Copies and fills. The driver itself sets each up and reads it back, with the bytes on either side.

#include <algorithm>
#include <cstring>

#include "suites/runtime/session.hpp"

namespace lockstep::runtime {
namespace {

constexpr std::uint64_t kRoom = 8192;
constexpr std::uint64_t k4GiB = 4 * kGiB;
constexpr auto kFilling = std::byte{0xA5};

// A stretch of device memory, and what it should hold.
class Window {
 public:
  Window(Session& session, Handle address, std::uint64_t size = kRoom)
      : scene_(session), address_(address), model_(session.noise(size)) {
    session.probe.write(address, model_);
  }

  [[nodiscard]] Handle at(std::uint64_t offset) const { return address_ + offset; }
  std::span<std::byte> model(std::uint64_t offset, std::uint64_t size) {
    return std::span(model_).subspan(offset, size);
  }

  // Ends the case if it fails, since all that followed would fail with it.
  void expect(std::string_view what, std::string_view detail) {
    const std::string where = difference_between(scene_.probe.read(address_, model_.size()), model_);
    if (!where.empty())
      throw NoResult(NoResult::Kind::Failed,
                     fmt::format("{} left the wrong bytes\n{}: {}", what, detail, where));
    scene_.check.expect_true(true, "");
  }

 private:
  Session& scene_;
  Handle address_;
  Bytes model_;
};

// It lies at an odd place in the memory file, so that the binding gets an unaligned pointer.
std::span<std::byte> on_the_host(Session& session, const Bytes& bytes) {
  const std::span<std::byte> place = session.caller->memory().subspan((4 * kRoom) + 1, bytes.size());
  std::ranges::copy(bytes, place.begin());
  return place;
}

void there_and_back(Session& session, Window& window, std::uint64_t offset, std::uint64_t size,
                    const std::string& detail) {
  const Bytes around = session.noise(size + 16);
  Bytes expected = around;
  std::ranges::copy(window.model(offset, size), expected.begin() + 8);
  const std::span<std::byte> host = on_the_host(session, around);
  session.require_success(session.binding->download(host.subspan(8, size), window.at(offset)),
                          "a copy from the device");
  session.expect_bytes(host, expected, "a copy from the device", detail);

  const std::span<std::byte> sent = on_the_host(session, session.noise(size));
  std::ranges::copy(sent, window.model(offset, size).begin());
  session.require_success(session.binding->upload(window.at(offset), sent), "a copy to the device");
  window.expect("a copy to the device", detail);
}

void at_odd_places(
    const std::function<void(std::uint64_t offset, std::uint64_t size, const std::string& detail)>& step) {
  for (const std::uint64_t size : {1U, 3U, 7U, 255U, 257U, 4097U, 0U}) {
    for (const std::uint64_t offset : {0U, 1U, 3U, 255U})
      step(offset, size, fmt::format("{} bytes at offset {}", size, offset));
  }
}

void odd_copies(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload", "download"});
  Window window(session, session.allocate(kRoom));
  at_odd_places([&](auto offset, auto size, const auto& detail) {
    there_and_back(session, window, offset, size, detail);
  });
  if (!session.caller->has("copy")) {
    check.note("the binding has no copy within the device");
    return;
  }
  Window source(session, session.allocate(kRoom));
  at_odd_places([&](auto offset, auto size, const auto& detail) {
    const std::uint64_t from = (3 * offset) + (size % 11);
    std::ranges::copy(source.model(from, size), window.model(offset, size).begin());
    session.require_success(session.binding->copy(window.at(offset), source.at(from), size),
                            "a copy within the device");
    window.expect("a copy within the device", detail);
  });
}

void odd_fills(Check& check) {
  Session session = Session::with_context(check, {"allocate", "fill"});
  Window window(session, session.allocate(kRoom));
  at_odd_places([&](auto offset, auto size, const auto& detail) {
    const std::byte value = session.noise(1)[0];
    std::ranges::fill(window.model(offset, size), value);
    session.require_success(session.binding->fill(window.at(offset), value, size), "a fill");
    window.expect("a fill", detail);
  });
}

void fills_of_words(Check& check) {
  Session session = Session::with_context(check, {"allocate", "fill_words"});
  Window window(session, session.allocate(kRoom));
  for (const std::uint64_t width : {2U, 4U}) {
    for (const std::uint64_t count : {1U, 3U, 129U, 1025U}) {
      const auto value =
          static_cast<std::uint32_t>((0x8182'8384U + count) & low_bits(8 * static_cast<unsigned>(width)));
      for (std::uint64_t n = 1; n <= count; ++n)
        std::memcpy(window.model(n * width, width).data(), &value, width);
      session.require_success(
          session.binding->fill_words(window.at(width), value, static_cast<unsigned>(width), count),
          "a fill of words");
      window.expect("a fill of words", fmt::format("{} of {} bytes each", count, width));
    }
  }
}

void in_rows(Session& session, Window& window, std::uint64_t offset, cuda::Rows rows) {
  rows.address = window.at(offset);
  const std::uint64_t host_pitch = rows.width + 5;
  const std::string detail = fmt::format("{} rows of {} bytes, {} apart on the device and {} on the host",
                                         rows.height, rows.width, rows.pitch, host_pitch);
  const auto each_row = [&](const auto& step) {
    for (std::uint64_t y = 0; y < rows.height; ++y)
      step(window.model(offset + (y * rows.pitch), rows.width), y * host_pitch);
  };
  Bytes expected = session.noise(rows.height * host_pitch);
  std::span<std::byte> host = on_the_host(session, expected);
  each_row([&](std::span<std::byte> row, std::uint64_t at) { std::ranges::copy(row, &expected[at]); });
  session.require_success(session.binding->download_rows(host, host_pitch, rows),
                          "a copy of rows from the device");
  session.expect_bytes(host, expected, "a copy of rows from the device", detail);

  host = on_the_host(session, session.noise(host.size()));
  each_row(
      [&](std::span<std::byte> row, std::uint64_t at) { std::copy_n(&host[at], row.size(), row.begin()); });
  session.require_success(session.binding->upload_rows(rows, host, host_pitch),
                          "a copy of rows to the device");
  window.expect("a copy of rows to the device", detail);

  if (!session.caller->has("fill_rows")) return;
  each_row([](std::span<std::byte> row, std::uint64_t) { std::ranges::fill(row, kFilling); });
  session.require_success(session.binding->fill_rows(rows, kFilling), "a fill of rows");
  window.expect("a fill of rows", detail);
}

void pitched(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload_rows", "download_rows"});
  Window window(session, session.allocate(kRoom));
  in_rows(session, window, 0, {.pitch = 512, .width = 37, .height = 5});
  in_rows(session, window, 3, {.pitch = 41, .width = 33, .height = 7});
  in_rows(session, window, 1, {.pitch = 1, .width = 1, .height = 300});
  if (!session.caller->has("allocate_rows")) {
    check.note("the binding allocates no rows");
    return;
  }
  cuda::Rows rows{.width = 100, .height = 9};
  session.require_success(session.binding->allocate_rows(rows), "allocating rows");
  const bool fits = rows.pitch >= rows.width && rows.pitch <= kMiB &&
                    session.probe.extent(rows.address) >= rows.pitch * rows.height;
  if (!check.expect_true(
          fits, fmt::format("rows do not fit what was allocated for them\nthe pitch is {}", rows.pitch)))
    return;
  Window made(session, rows.address, rows.pitch * rows.height);
  in_rows(session, made, 0, rows);
}

constexpr std::uint64_t kHuge = k4GiB + 4099;

// Windows on the start of a buffer, and on where 32 bits and a size of kHuge end.
struct Ends {
  Window low;
  Window high;

  static Ends of_new_buffer(Session& session) {
    if (!launcher_of(session.check).has_driver())
      throw NoResult(NoResult::Kind::Skipped, "it would take gigabytes of this machine's own memory");
    const Handle address = session.allocate(k4GiB + kRoom);
    if (const std::uint64_t size = session.probe.extent(address); size < k4GiB + kRoom)
      throw NoResult(NoResult::Kind::Failed,
                     fmt::format("an allocation of over 4 GiB is too small\nit has {} bytes, not {}", size,
                                 k4GiB + kRoom));
    return {{session, address}, {session, address + k4GiB}};
  }

  std::span<std::byte> tail() { return high.model(0, kHuge - k4GiB); }

  void expect(std::string_view what) {
    low.expect(what, "at the buffer's start");
    high.expect(what, "4 GiB into the buffer");
  }
};

void past_4_gib(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload", "download"});
  Ends ends = Ends::of_new_buffer(session);
  there_and_back(session, ends.high, 5, 1027, "4 GiB into a buffer");
  ends.expect("a copy to the device");
  for (const bool is_queued : {false, true}) {
    if (!session.caller->has(is_queued ? "copy_async" : "copy")) continue;
    const char* what = is_queued ? "a queued copy of over 4 GiB" : "a copy of over 4 GiB";
    Ends other = Ends::of_new_buffer(session);
    std::ranges::copy(ends.low.model(0, kRoom), other.low.model(0, kRoom).begin());
    std::ranges::copy(ends.tail(), other.tail().begin());
    const Handle to = other.low.at(0);
    const Handle from = ends.low.at(0);
    session.require_success(
        is_queued ? session.binding->copy_async(to, from, kHuge, 0) : session.binding->copy(to, from, kHuge),
        what);
    other.expect(what);
    if (session.caller->has("release"))
      session.require_success(session.binding->release(to), "releasing memory");
  }
  if (!session.caller->has("fill")) return;
  for (const std::span<std::byte> part : {ends.low.model(0, kRoom), ends.tail()})
    std::ranges::fill(part, kFilling);
  session.require_success(session.binding->fill(ends.low.at(0), kFilling, kHuge), "a fill of over 4 GiB");
  ends.expect("a fill of over 4 GiB");
}

void whole_of_4_gib(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload", "download"});
  Ends ends = Ends::of_new_buffer(session);
  const std::span<std::byte> host = session.caller->memory(kMiB + kHuge).subspan(kMiB, kHuge);
  const std::span<std::byte> head = host.first(kRoom);
  const std::span<std::byte> tail = host.subspan(k4GiB);
  session.require_success(session.binding->download(host, ends.low.at(0)),
                          "a copy of over 4 GiB from the device");
  session.expect_bytes(head, ends.low.model(0, kRoom), "a copy of over 4 GiB from the device",
                       "at its start");
  session.expect_bytes(tail, ends.tail(), "a copy of over 4 GiB from the device", "4 GiB into it");
  for (const std::span<std::byte> part : {head, tail, ends.low.model(0, kRoom), ends.tail()})
    std::ranges::fill(part, kFilling);
  session.require_success(session.binding->upload(ends.low.at(0), host),
                          "a copy of over 4 GiB to the device");
  ends.expect("a copy of over 4 GiB to the device");
}

}  // namespace

std::vector<Scenario> copy_scenarios() {
  return {{"copy/u8/odd", odd_copies},
          {"copy/u8/pitched", pitched},
          {"fill/u8/odd", odd_fills},
          {"fill/none/words", fills_of_words},
          {"copy/u8/past-2e32", past_4_gib, true},
          {"copy/u8/whole-2e32", whole_of_4_gib, true, Tier::Nightly}};
}

}  // namespace lockstep::runtime
