// The state of the simulated driver, and what all of its functions share.
#pragma once

#define CUDA_ENABLE_DEPRECATED
#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "harness/mock/machine.hpp"
#include "harness/mock/sparse_bytes.hpp"

namespace lockstep::mock {

inline constexpr std::uint64_t kMebibyte = 1 << 20;

// Thrown inside the library. Its exported functions return the code.
struct Refusal {
  CUresult code;
};

inline void require(bool holds, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!holds) throw Refusal{otherwise};
}

// Through a pointer that the caller gave.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

struct Context {
  bool is_alive = true;
  CUresult sticky = CUDA_SUCCESS;
  CUstream default_stream = nullptr;  // its key among the streams
};

struct Stream;

// The moment at which a stream has done so many pieces of work.
struct Mark {
  std::shared_ptr<Stream> stream;
  std::uint64_t count = 0;
};

struct Stream {
  struct Work {
    std::vector<Mark> after;
    std::function<void()> run;
  };

  std::shared_ptr<Context> context;
  bool is_blocking = true;
  bool is_destroyed = false;
  std::deque<Work> queue;
  std::uint64_t done = 0;
};

struct Event {
  std::shared_ptr<Context> context;
  bool is_timed = true;
  Mark mark;
  std::shared_ptr<std::chrono::steady_clock::time_point> time;  // of its last record, if any
};

struct Allocation {
  std::shared_ptr<Context> context;
  std::uint64_t size = 0;
};

struct Module {
  std::shared_ptr<Context> context;
  std::string image;  // so that one that is never unloaded costs what it would
  std::map<std::string, CUfunction> functions;
};

struct Function {
  std::shared_ptr<Context> context;
  std::string name;
  std::vector<std::size_t> parameters;  // their sizes

  // A unary operation's kernel has a length, an input and an output.
  [[nodiscard]] bool is_unary() const { return parameters.size() <= 3; }
};

// One lock guards all of it, and is let go only to wait.
struct Driver {
  Driver(std::vector<Card> shown, CUdeviceptr start, std::uint64_t size)
      : cards(std::move(shown)), window(start), window_bytes(size), bytes(size) {}

  [[nodiscard]] const Card& card() const { return cards[device]; }

  // Never one that was given before, nor one that fits 32 bits.
  template <class Handle>
  Handle new_handle() {
    return reinterpret_cast<Handle>(last_handle += 16);
  }

  void wait_for(const Mark& mark);

  // Lets the others go on meanwhile.
  void unlocked(const std::function<void()>& action);

  std::mutex mutex;
  std::condition_variable_any progress;
  std::uintptr_t last_handle = 0x5e00'0000'0000;

  std::vector<Card> cards;
  CUdevice device = 0;  // of every context, since only one card is played at a time
  int claim = -1;       // the descriptor that holds it, in exclusive-process mode

  // The host's addresses at which the card's memory lies. The host cannot read or write there.
  CUdeviceptr window;
  std::uint64_t window_bytes;
  SparseBytes bytes;
  std::map<CUdeviceptr, Allocation> allocations;

  CUcontext primary = new_handle<CUcontext>();
  int primary_users = 0;
  std::map<CUcontext, std::shared_ptr<Context>> contexts;
  std::map<CUstream, std::shared_ptr<Stream>> streams;
  std::map<CUevent, Event> events;
  std::map<CUmodule, Module> modules;
  std::map<CUfunction, Function> functions;
};

template <class Handle, class Value>
Value& find(std::map<Handle, Value>& all, const Handle& handle,
            CUresult otherwise = CUDA_ERROR_INVALID_HANDLE) {
  const auto found = all.find(handle);
  require(found != all.end(), otherwise);
  return found->second;
}

// start.cpp. It refuses before cuInit has succeeded, and after a fork.
Driver& started();

// driver.cpp. Each turns a Refusal into a code. `in_context` needs a sound context on the calling thread.
CUresult result_of(const std::function<void()>& body);
CUresult with_driver(const std::function<void(Driver&)>& body);
CUresult in_context(const std::function<void(Driver&)>& body);
const Card& check_device(CUdevice device);

// contexts.cpp
std::shared_ptr<Context> current_context(Driver& driver);

// streams.cpp. `run` is called later, on another thread and with the lock. Its Refusal becomes a sticky
// error.
Mark enqueue(Driver& driver, CUstream stream, std::function<void()> run, std::vector<Mark> after = {});
void run_now(Driver& driver, const std::function<void()>& run);
void drain(Driver& driver, const std::shared_ptr<Context>& context);

// memory.cpp. Where a range lies in `bytes`. It must be within one allocation.
std::uint64_t locate(Driver& driver, CUdeviceptr address, std::uint64_t size,
                     CUresult otherwise = CUDA_ERROR_INVALID_VALUE);

}  // namespace lockstep::mock
