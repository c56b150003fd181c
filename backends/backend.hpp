#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "program/launch.hpp"
#include "program/module.hpp"
#include "program/program.hpp"

namespace lockstep {

// Why a program gave no results.
class NoResult : public std::runtime_error {
 public:
  enum class Kind : std::uint8_t {
    Unsupported,  // the backend lacks something
    Skipped,      // this machine or architecture lacks something
    Failed,       // the backend reported an error
    TimedOut,     // its compiler did not finish
    Crashed,      // its compiler died
    Spoiled,      // a sticky error: this process cannot use the device again
  };

  NoResult(Kind why, const std::string& message) : std::runtime_error(message), kind(why) {}

  Kind kind;
};

// The buffers in which a run's outputs lie, each whole and by its output's number. They stay where they were
// made and are read by range.
class Results {
 public:
  Results() = default;
  Results(const Results&) = delete;
  Results& operator=(const Results&) = delete;
  virtual ~Results() = default;

  virtual void read(std::size_t output, std::uint64_t offset, std::span<std::byte> into) = 0;

  // The digests of `count` blocks of `size` bytes, made where the results are. None, if the backend cannot.
  virtual std::vector<BlockDigest> digest(std::size_t /*output*/, std::uint64_t /*offset*/,
                                          std::uint64_t /*size*/, std::uint64_t /*count*/) {
    return {};
  }

  // What the run changed of inputs that it was only to read, or of the guards around any input. A wrapper
  // must pass this on.
  [[nodiscard]] virtual std::optional<InputChange> changed_input() const { return std::nullopt; }
};

// Called with the kernels done and in all, from any thread but never from two at once. It is also a sign of
// life: no two calls are further apart than one compiler run and one module load.
using Progress = std::function<void(std::size_t done, std::size_t total)>;

// What is tested. Any thread may call it, one at a time, and reads the results of its own runs. Every call
// throws an Error if the environment is to blame for its failure.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  // False for a target that only compiles.
  [[nodiscard]] virtual bool runs() const = 0;

  // Gets many programs ready at once. One that cannot be made ready costs no other.
  virtual void prepare(std::span<const Program> programs, const Progress& progress) = 0;

  // The same for programs that are run once. Nothing is kept of those of the call before.
  virtual void prepare_briefly(std::span<const Program> /*programs*/, const Progress& /*progress*/) {}

  // Prepares the program if need be, and throws NoResult if it is not ready.
  virtual void require(const Program& program) = 0;

  // Throws NoResult. The results must not outlive the backend.
  virtual std::unique_ptr<Results> run(const Program& program, const Launch& launch) = 0;

  // The same two for kernels that come as they are. Every buffer is read back, by its own number in place of
  // an output's, and is the caller's to guard. A wrapper must pass both on.
  virtual void require_module(const Module& /*module*/) {
    throw NoResult(NoResult::Kind::Unsupported, "this backend takes no CUDA C++ or PTX");
  }
  virtual std::unique_ptr<Results> run_module(const Module& /*module*/, std::span<const Buffer> /*buffers*/) {
    throw NoResult(NoResult::Kind::Unsupported, "this backend takes no CUDA C++ or PTX");
  }

  // Memory that results are read into fastest. It lasts until the next call.
  virtual std::span<std::byte> staging(std::size_t size) {
    staging_.resize(size);
    return staging_;
  }

 private:
  Bytes staging_;
};

}  // namespace lockstep
