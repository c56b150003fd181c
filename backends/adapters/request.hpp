#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/standalone.hpp"
#include "program/launch.hpp"
#include "program/program.hpp"

// What Lockstep says to an adapter, as in docs/protocol.md.
namespace lockstep::adapters {

// An input or an output of a run.
struct Placed {
  std::uint64_t offset = 0;        // in the memory file
  std::uint64_t length = 0;        // elements there
  std::optional<TensorView> view;  // if they are not simply the run's, in order
  Bits bits = 0;                   // a scalar's, or the poison of an output that the adapter keeps
  Shape shape;                     // its own

  bool is_in_place = false;  // an input that has the output's place
  bool is_written = false;   // an input whose buffer the steps may change
  // The input whose buffer an output is read from, or the earlier input that an input aliases. Such an output
  // is not sent.
  std::optional<std::size_t> lies_in;
};

struct Run {
  const Program& program;
  std::uint64_t id = 0;
  std::uint64_t program_number = 0;
  std::uint64_t count = 0;
  std::uint64_t size = 0;
  std::vector<Placed> inputs;
  std::vector<Placed> outputs;
  Shape shape;  // empty, if the elements are one flat row or the run has statements
  TextureSetup texture;
  bool is_huge = false;
  bool has_statements = false;
};

// Equal for two runs exactly when they may have one `program` number.
std::string program_key(const Run& run);

std::string encode(const Run& run);

// Asks for a stand-alone program that repeats the run.
std::string encode_reproduce(const Run& run, const ReproducerSpec& spec);

// For `count` elements of a huge run's output, from `first` on, at the start of the memory file.
std::string encode_read(std::uint64_t id, std::uint64_t first, std::uint64_t count, std::uint64_t size);

}  // namespace lockstep::adapters
