#include "backends/bindings/device.hpp"

#include <algorithm>

#include "backends/backend.hpp"
#include "base/error.hpp"

namespace lockstep::cuda {

std::string describe(Binding& binding, Code code) {
  if (code == kRaised || code == kGlueRaised) return binding.error_name(code);
  return fmt::format("error {} ({})", code, binding.error_name(code));
}

void Device::enter() {
  const std::scoped_lock lock(mutex_);
  Code code = started_ ? kSuccess : binding_->init();
  if (code == kSuccess) code = binding_->use_device(ordinal_);
  if (code == kSuccess && !started_) {
    // The driver carves small buffers from a large block, and unmaps the block with the last of them. Holding
    // one for good makes a short launch several times faster, and unlike a pool hides nothing from memcheck.
    Handle address = 0;
    code = binding_->allocate(1, address);
    if (code == kSuccess) anchor_ = Owned(*binding_, &Binding::release, address);
  }
  if (code != kSuccess) throw Error("cannot use device {}: {}", ordinal_, describe(*binding_, code));
  started_ = true;
}

void Device::check(Code code, std::string_view verb) const {
  if (code == kSuccess) return;
  const std::string message = fmt::format("{} failed with {}", verb, describe(*binding_, code));
  if (code == kNotSupported) throw NoResult(NoResult::Kind::Unsupported, message);
  // Another job may hold the card's memory, and a container may lack part of the driver. Neither is a
  // finding.
  if (code == kOutOfMemory || code == kNoJitCompiler || code == kJitDisabled || code == kGlueRaised)
    throw NoResult(NoResult::Kind::Skipped, message);
  // Asking again tells a sticky error from a passing one, with no list of codes to keep up.
  throw NoResult(binding_->synchronize() == kSuccess ? NoResult::Kind::Failed : NoResult::Kind::Spoiled,
                 message);
}

Owned Device::allocate(std::uint64_t size) const {
  Handle address = 0;
  const Code code = binding_->allocate(std::max<std::uint64_t>(size, 1), address);
  if (code != kSuccess) check(code, fmt::format("allocating {:.1f} GiB", static_cast<double>(size) / 0x1p30));
  return {*binding_, &Binding::release, address};
}

Code Device::fill(Handle address, std::byte value, std::uint64_t size) const {
  Code code = binding_->fill(address, value, size);
  if (code != kNotSupported) return code;
  const Bytes piece(std::min(size, kLargeBuffer), value);
  code = kSuccess;
  for (std::uint64_t at = 0; at < size && code == kSuccess; at += piece.size())
    code = binding_->upload(address + at, std::span(piece).first(std::min(piece.size(), size - at)));
  return code;
}

Owned Device::borrow(std::uint64_t size) {
  if (size < kLargeBuffer) return allocate(size);
  if (std::exchange(spare_size_, 0) == size) return std::move(spare_);
  give_back(spare_);
  return allocate(size);
}

void Device::keep(Owned buffer, std::uint64_t size) {
  if (size < kLargeBuffer || size > kLargestKept) return;
  spare_ = std::move(buffer);
  spare_size_ = size;
}

std::uint64_t Device::attribute(Attribute which) const {
  int value = 0;
  check(binding_->attribute(ordinal_, which, value), "querying the device");
  return static_cast<std::uint64_t>(value);
}

}  // namespace lockstep::cuda
