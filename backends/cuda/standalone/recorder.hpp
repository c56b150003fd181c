#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/bindings/binding.hpp"

namespace lockstep::cuda {

// The kernel that a stand-alone program launches until it chooses another.
inline constexpr std::string_view kFirstKernel = "kernel";

// The type in which a stand-alone program holds a value. A float is held as its bits.
std::string holder_of(Type type);

// The statements of a stand-alone program's `main`, and the memory on the host that they name.
class Script {
 public:
  // Adds one, which may have several lines.
  void say(const std::string& statement);

  // A name that nothing has yet.
  std::string fresh(const std::string& kind) { return kind + std::to_string(counts_[kind]++); }

  // Lets bytes that are copied from there be written as values of that type. They must outlive the script.
  void offer(std::span<const std::byte> bytes, Type type);

  // Declares a vector for what will be copied to there, and gives its name.
  std::string receive(std::span<const std::byte> bytes);

  // Pointers to those bytes, as expressions. Both throw NoResult for what a program cannot hold.
  std::string source(std::span<const std::byte> bytes);
  std::string destination(std::span<const std::byte> bytes);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  struct Region {
    std::span<const std::byte> bytes;
    Type type = Type::U8;
    std::string name;  // once it is declared
    bool is_received = false;
  };

  Region* region_of(std::span<const std::byte> bytes);
  std::string pointer_into(Region& region, const std::byte* at);

  std::string text_;
  std::vector<Region> regions_;
  std::map<std::string, unsigned> counts_;
};

// A binding that runs nothing, and writes each verb down as a call into support.cuh or the driver. So a
// program repeats all that the launcher does, and any fault that is planted between the two.
std::unique_ptr<Binding> recording_binding(Script& script);

}  // namespace lockstep::cuda
