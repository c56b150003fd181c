#include "backends/cuda/input_memory.hpp"

#include <algorithm>
#include <cstring>

namespace lockstep::cuda {
namespace {

// As far as a block of threads overruns the widest type, and a multiple of an allocation's alignment.
constexpr std::uint64_t kGuardBytes = 2048;

// Neighbouring pieces are read back in one copy, up to this size.
constexpr std::uint64_t kLongestCopy = 16U << 20U;

std::span<const std::byte> guard() {
  static const Bytes bytes(kGuardBytes, kInputPadding);
  return bytes;
}

bool is_any_alias_written(const Program& program, const Launch& launch, std::size_t input) {
  for (std::size_t n = 0; n < program.inputs.size(); ++n) {
    if (program.is_written(n) && launch.inputs[n].buffer == launch.inputs[input].buffer) return true;
  }
  return false;
}

}  // namespace

InputMemory::InputMemory(Device& device, const Program& program, const Launch& launch, std::size_t input)
    : device_(device), input_(input), may_change_(is_any_alias_written(program, launch, input)) {
  const TensorView& view = launch.inputs.at(input);
  const Buffer& given = launch.buffer_of(view);
  const std::uint64_t size = program.inputs[input].element_size();
  first_element_ = kGuardBytes + (view.offset * size);
  const auto append = [&](std::span<const std::byte> bytes) {
    if (!bytes.empty()) pieces_.push_back({pieces_.empty() ? 0 : pieces_.back().end(), bytes});
  };
  const std::span<const std::byte> values = given.bytes;
  append(guard());
  if (given.period != 0) {
    const auto period = values.first(values.size() - size);
    for (std::uint64_t left = given.size - size; left != 0; left -= pieces_.back().bytes.size())
      append(period.first(std::min(period.size(), left)));
  }
  append(given.period != 0 ? values.last(size) : values);
  append(guard());
  buffer_ = device.allocate(pieces_.back().end());
  upload();
}

void InputMemory::upload() const {
  device_.check(device_.fill(buffer_.get(), kInputPadding, pieces_.back().end()), "guarding an input");
  for (const Piece& piece : std::span(pieces_).subspan(1, pieces_.size() - 2))
    device_.check(device_.binding().upload(buffer_.get() + piece.offset, piece.bytes),
                  "copying to the device");
}

std::optional<InputChange> InputMemory::first_difference() const {
  Bytes copy;
  std::uint64_t copied_from = 0;
  for (auto piece = pieces_.begin(); piece != pieces_.end(); ++piece) {
    const bool is_guard = piece->bytes.data() == guard().data();
    if (may_change_ && !is_guard) continue;
    if (piece->end() > copied_from + copy.size()) {
      auto last = piece;
      while (last + 1 != pieces_.end() && last[1].end() - piece->offset <= kLongestCopy) ++last;
      copied_from = piece->offset;
      copy.resize(last->end() - copied_from);
      device_.check(device_.binding().download(copy, buffer_.get() + copied_from), "copying from the device");
    }
    const std::byte* now = &copy[piece->offset - copied_from];
    if (std::memcmp(now, piece->bytes.data(), piece->bytes.size()) == 0) continue;
    const auto was = std::mismatch(piece->bytes.begin(), piece->bytes.end(), now).first;
    const std::int64_t start =
        static_cast<std::int64_t>(piece->offset) - static_cast<std::int64_t>(first_element_);
    return InputChange{input_, start + (was - piece->bytes.begin()), *was, is_guard};
  }
  return std::nullopt;
}

std::optional<InputChange> InputMemory::change() const {
  const std::optional<InputChange> found = first_difference();
  if (!found) return found;
  // A binding that copies wrongly gives wrong values. That must not be put down to the kernel.
  upload();
  return first_difference() == found ? std::nullopt : found;
}

}  // namespace lockstep::cuda
