#include "backends/adapters/connection.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace lockstep::adapters {
namespace {

constexpr std::uint64_t kLeastMemory = 1U << 20U;
constexpr std::size_t kOutputLines = 12;
constexpr const char* kUsualDriver = "libcuda.so.1";

const std::vector<std::string>& startable_words(const Command& command) {
  const std::string& program = command.words[0];
  if (!find_program(program).empty()) return command.words;
  std::error_code ignored;
  if (command.given == "haskell")
    throw Error("this Lockstep was built without GHC and aeson, and so has no Haskell binding");
  if (!fs::exists(program, ignored)) throw Error("cannot start the adapter: {} was not found", program);
  if (find_program("./" + program).empty() || program.find('/') != std::string::npos)
    throw Error("cannot start the adapter: {} is no executable file", program);
  throw Error("cannot start the adapter: {0} is not on the PATH; say ./{0}", program);
}

std::vector<std::string> variables_for(const Command& command, std::optional<TemporaryFolder>& libraries) {
  const std::string kit = installation_root() / "share/lockstep/python";
  const std::string python_path = environment("PYTHONPATH");
  std::vector<std::string> variables{
      fmt::format("LOCKSTEP_PROTOCOL={}", kProtocol),
      fmt::format("LOCKSTEP_MEMORY=/proc/self/fd/{}", kInheritedFd),
      fmt::format("LOCKSTEP_DEVICE={}", command.card.empty() ? "cpu" : "gpu"),
      "CUDA_VISIBLE_DEVICES=" + command.card,
      "LOCKSTEP_CACHE=" + command.cache,
      "PYTHONPATH=" + (python_path.empty() ? kit : python_path + ':' + kit),
      "LOCKSTEP_PROBE=" + (installation_root() / "libexec/lockstep/lockstep-probe.so").string(),
      "LOCKSTEP_LIBCUDA=" + (command.libcuda.empty() ? kUsualDriver : command.libcuda)};
  if (command.libcuda.find('/') == std::string::npos) return variables;
  const fs::path& folder = libraries.emplace().path();
  for (const char* name : {kUsualDriver, "libcuda.so"}) fs::create_symlink(command.libcuda, folder / name);
  const std::string others = environment("LD_LIBRARY_PATH");
  variables.push_back("LD_LIBRARY_PATH=" + folder.string() + (others.empty() ? "" : ':' + others));
  return variables;
}

}  // namespace

MemoryFile::MemoryFile() : descriptor_(memfd_create("lockstep-arrays", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
  if (descriptor_ < 0) throw Error("cannot make a file in memory: {}", std::strerror(errno));
  // An adapter that opened it as fopen's "w" does would take our pages away.
  fcntl(descriptor_, F_ADD_SEALS, F_SEAL_SHRINK);
  reserve(kLeastMemory);
}

MemoryFile::~MemoryFile() {
  munmap(mapped_.data(), mapped_.size());
  close(descriptor_);
}

std::span<std::byte> MemoryFile::reserve(std::uint64_t size) {
  if (size <= mapped_.size()) return mapped_;
  size = std::bit_ceil(size);
  // It fails with EPERM if the adapter has made the file longer still, which does no harm.
  void* memory = ftruncate(descriptor_, static_cast<off_t>(size)) != 0 && errno != EPERM
                     ? MAP_FAILED
                     : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  if (memory == MAP_FAILED)
    throw Error("cannot share {} bytes with the adapter: {}", size, std::strerror(errno));
  munmap(mapped_.data(), mapped_.size());
  mapped_ = {static_cast<std::byte*>(memory), size};
  return mapped_;
}

Connection::Connection(const Command& command, Seconds timeout)
    : timeout_(timeout),
      process_(startable_words(command), variables_for(command, libraries_), memory_.descriptor(),
               Tether{command.trace}) {
  try {
    ready_ = parse_ready(next_line("say on descriptor 3 that it was ready"), command.role);
  } catch (const ProtocolError& breach) {
    throw Error("{}", end(NoResult::Kind::Failed, breach.what()).what());
  } catch (const NoResult& silence) {
    throw Error("{}", silence.what());
  }
}

Response Connection::ask(const std::string& line, std::uint64_t id, Asked asked) {
  process_.send(line);
  try {
    return parse_response(next_line("answer"), id, asked);
  } catch (const ProtocolError& breach) {
    throw end(NoResult::Kind::Failed, breach.what());
  }
}

Reply Connection::call(const std::string& line, std::uint64_t id, std::string_view verb) {
  process_.send(line);
  try {
    return parse_reply(next_line(fmt::format("answer '{}'", verb)), id);
  } catch (const ProtocolError& breach) {
    throw end(NoResult::Kind::Failed, breach.what());
  }
}

bool Connection::hang_up(Seconds limit) {
  process_.close_channel();
  return process_.wait(limit);
}

std::string Connection::next_line(std::string_view awaited) {
  std::string line;
  switch (process_.next(line, timeout_)) {
    case Process::Event::Line: return line;
    case Process::Event::TimedOut:
      throw end(NoResult::Kind::TimedOut, fmt::format("did not {} within {} s", awaited, timeout_.count()));
    case Process::Event::Ended: break;
  }
  throw end(NoResult::Kind::Crashed, fmt::format("{}, and did not {}", process_.stop().describe(), awaited));
}

NoResult Connection::end(NoResult::Kind kind, std::string_view cause) {
  // What it printed just before a bad line may not have been read yet.
  static_cast<void>(process_.wait(Seconds(0.05)));
  process_.stop();
  const std::string tail = last_lines(process_.output(), kOutputLines);
  return {kind, fmt::format("the adapter {}{}{}", cause, tail.empty() ? "" : "\nthe last that it printed:\n",
                            tail)};
}

}  // namespace lockstep::adapters
