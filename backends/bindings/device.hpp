#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "backends/bindings/binding.hpp"

namespace lockstep::cuda {

// A handle that is given back when this object goes.
class Owned {
 public:
  using Release = Code (Binding::*)(Handle);

  Owned() = default;
  Owned(Binding& binding, Release release, Handle handle)
      : binding_(&binding), release_(release), handle_(handle) {}
  Owned(Owned&& other) noexcept
      : binding_(std::exchange(other.binding_, nullptr)), release_(other.release_), handle_(other.handle_) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(binding_, other.binding_);
    std::swap(release_, other.release_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  // Unchecked, because this also runs after an error. Where nothing went wrong, call Device::give_back.
  ~Owned() { static_cast<void>(reset()); }

  [[nodiscard]] Handle get() const { return handle_; }

  [[nodiscard]] Code reset() {
    return binding_ == nullptr ? kSuccess : (std::exchange(binding_, nullptr)->*release_)(handle_);
  }

 private:
  Binding* binding_ = nullptr;
  Release release_ = nullptr;
  Handle handle_ = 0;
};

// One card through one binding, with error codes turned into exceptions.
class Device {
 public:
  Device(std::unique_ptr<Binding> binding, int ordinal) : binding_(std::move(binding)), ordinal_(ordinal) {}

  [[nodiscard]] Binding& binding() const { return *binding_; }

  // Starts the driver if need be and makes the card current on this thread. Throws an Error.
  void enter();

  // Throws NoResult unless `code` is success. `verb` completes "… failed".
  void check(Code code, std::string_view verb) const;

  [[nodiscard]] Owned allocate(std::uint64_t size) const;

  // By copies, if the binding has no verb for it.
  [[nodiscard]] Code fill(Handle address, std::byte value, std::uint64_t size) const;

  // Mapping a large buffer takes longer than filling it, so the last one that was kept is lent again.
  [[nodiscard]] Owned borrow(std::uint64_t size);
  void keep(Owned buffer, std::uint64_t size);

  [[nodiscard]] std::uint64_t attribute(Attribute which) const;
  void give_back(Owned& owned) const { check(owned.reset(), "releasing memory or a texture"); }

 private:
  static constexpr std::uint64_t kLargeBuffer = 32U << 20U;
  static constexpr std::uint64_t kLargestKept = 1U << 30U;

  std::unique_ptr<Binding> binding_;
  int ordinal_;
  std::mutex mutex_;
  bool started_ = false;
  Owned anchor_;
  Owned spare_;
  std::uint64_t spare_size_ = 0;
};

// "error 700 (CUDA_ERROR_ILLEGAL_ADDRESS)"
std::string describe(Binding& binding, Code code);

}  // namespace lockstep::cuda
