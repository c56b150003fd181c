// Whether memory is given back, and what happens when there is none.

#include <algorithm>
#include <set>

#include "backends/bindings/remote.hpp"
#include "suites/runtime/echo.hpp"

namespace lockstep::runtime {
namespace {

// The driver keeps a little for itself.
constexpr std::uint64_t kSlack = 128 * kMiB;

// What is wrong with how the card's free memory follows taking `size` bytes and giving them back.
std::string fault_in_giving_back(Session& session, std::uint64_t size, const std::function<void()>& take,
                                 const std::function<void()>& give_back) {
  const std::uint64_t before = session.probe.free_memory();
  take();
  const std::uint64_t during = session.probe.free_memory();
  give_back();
  const std::uint64_t after = session.probe.free_memory();
  if (after + kSlack >= before && after + kSlack >= during + size) return "";
  return fmt::format(
      "memory did not go back to the card\n{} MiB were free, then {} with {} taken, and {} after giving them "
      "back",
      before / kMiB, during / kMiB, size / kMiB, after / kMiB);
}

void release_gives_back(Check& check) {
  Session session = Session::with_context(check, {"allocate", "release"});
  for (std::uint64_t round = 0; round < 64; ++round) {
    const std::uint64_t size = (std::uint64_t{1} << (round % 24)) + round;
    const Handle address = session.allocate(size);
    const std::string detail = fmt::format("\nit was number {}, of {} bytes", round + 1, size);
    if (!check.expect_true(session.probe.extent(address) >= size,
                           "the driver does not have all of an allocation" + detail))
      return;
    session.require_success(session.binding->release(address), "releasing memory");
    if (!check.expect_true(session.probe.extent(address) == 0,
                           "the driver still has an allocation that was released" + detail))
      return;
  }
  Handle address = 0;
  expect_in_one_of_three(check, [&] {
    return fault_in_giving_back(
        session, kGiB / 2, [&] { address = session.allocate(kGiB / 2); },
        [&] { session.require_success(session.binding->release(address), "releasing memory"); });
  });
}

void too_much(Check& check) {
  Session session = Session::with_context(check, {"allocate", "upload", "download"});
  Handle address = 0;
  session.expect_refusal(session.binding->allocate(kTooMuch, address), {cuda::kOutOfMemory},
                         "allocating 2^46 + 4096 bytes");
  session.expect_working("after an allocation was refused");
}

void full_card(Check& check) {
  Session session = Session::with_context(check, {"allocate", "release", "upload", "download"});
  const std::uint64_t total = session.probe.total_memory();
  std::vector<Handle> held;
  Code code = kSuccess;
  // A driver that pages to the host would go on for ever.
  for (Handle address = 0;
       held.size() <= 64 && (code = session.binding->allocate(total / 32, address)) == kSuccess;)
    held.push_back(address);
  const auto is_real = [&](Handle address) { return session.probe.extent(address) >= total / 32; };
  if (code == kSuccess && std::set(held.begin(), held.end()).size() == held.size() &&
      std::ranges::all_of(held, is_real))
    throw NoResult(NoResult::Kind::Skipped, "the driver gives out twice the memory that the card has");
  session.expect_refusal(code, {cuda::kOutOfMemory}, "allocating more than the card has");
  for (const Handle address : held)
    session.require_success(session.binding->release(address), "releasing memory");
  session.expect_working("after the card was full");
}

// A leak grows in every stretch. Caches and garbage collectors level off, and other jobs come and go.
void no_growth(Check& check) {
  constexpr std::int64_t kRounds = 800;
  constexpr int kStretches = 5;
  Session session = Session::with_context(check, {"allocate", "release", "upload"});
  const bool has_driver = launcher_of(check).has_driver();
  cuda::Binding& binding = *session.binding;
  static_cast<void>(session.allocate(1));
  const Bytes bytes = session.noise(64 << 10U);
  const bool has_modules = session.caller->has("load_module") && session.caller->has("unload_module");
  const auto round = [&](std::int64_t number) {
    if (has_modules && number % 32 == 0)
      session.require_success(binding.unload_module(Echoes(session).module()), "unloading a module");
    Handle handle = session.allocate(bytes.size());
    session.require_success(binding.upload(handle, bytes), "a copy to the device");
    session.require_success(binding.release(handle), "releasing memory");
    if (session.caller->has("destroy_stream") && binding.create_stream(handle) == kSuccess)
      session.require_success(binding.destroy_stream(handle), "destroying a stream");
    if (session.caller->has("destroy_event") && binding.create_event(handle) == kSuccess)
      session.require_success(binding.destroy_event(handle), "destroying an event");
  };
  struct Resource {
    const char* name;
    std::function<std::uint64_t()> read;
    std::int64_t limit;  // for a stretch
    std::int64_t last = 0;
    std::int64_t least_growth = INT64_MAX;
  };
  std::array<Resource, 3> resources{{
      {"the process's resident bytes", [&] { return session.probe.resident_bytes(); }, 512 * kRounds},
      {"the process's open files", [&] { return session.probe.descriptors(); }, 1},
      {"the bytes in use on the card",
       [&] { return has_driver ? session.probe.total_memory() - session.probe.free_memory() : 0; }, kMiB},
  }};
  for (int stretch = 0; stretch <= kStretches; ++stretch) {
    for (std::int64_t n = 0; n < (stretch == 0 ? 10 : kRounds); ++n) round(n);
    for (Resource& resource : resources) {
      const auto now = static_cast<std::int64_t>(resource.read());
      if (stretch != 0) resource.least_growth = std::min(resource.least_growth, now - resource.last);
      resource.last = now;
    }
  }
  for (const Resource& resource : resources) {
    check.expect_true(resource.least_growth < resource.limit,
                      fmt::format("{} grow without end\nby {} or more in each of {} stretches of {} rounds",
                                  resource.name, resource.least_growth, kStretches, kRounds));
  }
}

// An array library's own memory.
class Pool {
 public:
  Pool(Check& check, Verbs verbs) : session(check, with_pool_verbs(std::move(verbs))) {
    take(1, kMiB);
    drop();
  }

  Session session;

  [[nodiscard]] bindings::Reply ask_for(std::uint64_t size) const {
    return session.caller->call("pool_allocate", fmt::format(R"("bytes":{})", size));
  }

  void take(unsigned count, std::uint64_t size) {
    for (unsigned n = 0; n < count; ++n) {
      const bindings::Reply reply = ask_for(size);
      Session::require_success(reply, "making an array");
      held_.push_back(reply.whole.value_or(0));
    }
  }

  void drop() {
    for (const std::int64_t address : std::exchange(held_, {}))
      Session::require_success(session.caller->call("pool_release", fmt::format(R"("address":{})", address)),
                               "dropping an array");
  }

 private:
  static Verbs with_pool_verbs(Verbs verbs) {
    verbs.insert(verbs.end(), {"pool_allocate", "pool_release"});
    return verbs;
  }

  std::vector<std::int64_t> held_;
};

void pool_gives_back(Check& check) {
  Pool pool(check, {"pool_empty"});
  // Each attempt has larger arrays, or else a pool that kept the last would have nothing to give back.
  std::uint64_t size = 128 * kMiB;
  expect_in_one_of_three(check, [&] {
    size += 64 * kMiB;
    return fault_in_giving_back(
        pool.session, 4 * size, [&] { pool.take(4, size); },
        [&] {
          pool.drop();
          Session::require_success(pool.session.caller->call("pool_empty"), "emptying the pool");
        });
  });
}

void pool_refuses(Check& check) {
  const Pool pool(check, {});
  const bindings::Reply reply = pool.ask_for(kTooMuch);
  check.expect_true(bindings::code_of(reply) == cuda::kOutOfMemory,
                    "an array of 2^46 + 4096 bytes was not refused for lack of memory\n" + reply.message);
  const bindings::Reply next = pool.ask_for(kMiB);
  check.expect_true(bindings::code_of(next) == kSuccess,
                    "no array could be made after one was refused\n" + next.message);
}

// The large array fits only in the place of the small ones. JAX keeps to three quarters of a card.
void pool_reclaims(Check& check) {
  expect_in_one_of_three(check, [&]() -> std::string {
    Pool pool(check, {});
    const std::uint64_t free = pool.session.probe.free_memory();
    if (free < pool.session.probe.total_memory() / 10 * 8)
      throw NoResult(NoResult::Kind::Skipped, "another job holds much of the card");
    pool.take(8, free / 16);
    pool.drop();
    const bindings::Reply reply = pool.ask_for(free / 10 * 6);
    return bindings::code_of(reply) == kSuccess
               ? ""
               : "the pool refused an array, though it held dropped ones that would make room\n" +
                     reply.message;
  });
}

}  // namespace

std::vector<Scenario> memory_scenarios() {
  return {{"memory/none/too-much", too_much},
          {"memory/none/release", release_gives_back, true},
          {"memory/none/growth", no_growth, true},
          {"memory/none/full-card", full_card, true, Tier::Nightly},
          {"pool/none/release", pool_gives_back, true},
          {"pool/none/too-much", pool_refuses, true},
          {"pool/none/full-card", pool_reclaims, true, Tier::Nightly}};
}

}  // namespace lockstep::runtime
