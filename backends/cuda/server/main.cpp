// A built-in binding as an adapter, so that each case of the runtime suite has a process of its own.
// usage: lockstep-binding host|driver|runtime FAULT LIBCUDART SCRATCH

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <latch>
#include <thread>

#include "backends/bindings/native.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "backends/cuda/server/verbs.hpp"
#include "base/files.hpp"
#include "base/system/process.hpp"
#include "base/system/shared_library.hpp"

namespace lockstep::bindings {
namespace {

using nlohmann::json;

std::unique_ptr<cuda::Binding> binding_for(const std::vector<std::string>& words) {
  if (words[0] == "host") return cuda::host_binding(words[3]);
  const std::string libcuda = environment("LOCKSTEP_LIBCUDA");
  return words[0] == "runtime" ? cuda::runtime_binding(libcuda, words[2]) : cuda::driver_binding(libcuda);
}

// Only the child returns.
void fork_and_wait() {
  const pid_t child = fork();
  if (child < 0) throw Error("cannot fork");
  if (child == 0) return;
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (WIFSIGNALED(status)) static_cast<void>(std::raise(WTERMSIG(status)));
  _exit(WEXITSTATUS(status));
}

class Server {
 public:
  explicit Server(const std::vector<std::string>& words)
      : name_(words[0]),
        binding_(cuda::fault_named(words[1]).wrapped(binding_for(words))),
        probe_(SharedLibrary(environment("LOCKSTEP_PROBE")).find<long long(const char*)>("lockstep_probe")) {}

  void serve() {
    json names{"probe", "fork", "threads"};
    for (const auto& [name, verb] : verbs()) names.push_back(name);
    // The runtime has no call that gives a module's log.
    send({{"kind", "ready"},
          {"protocol", 1},
          {"role", "binding"},
          {"name", name_},
          {"version", "built-in"},
          {"verbs", names},
          {"features", name_ == "runtime" ? json::array() : json::array({"load_log"})}});
    for (std::string line; receive(line);) {
      const json call = json::parse(line);
      map(call.at("size"));
      send(call.at("kind") == "threads" ? on_threads(call) : answer(call));
    }
  }

 private:
  static void send(const json& message) {
    if (!send_line(kChannel, message.dump(-1, ' ', false, json::error_handler_t::replace))) _exit(0);
  }

  // No call comes before the last is answered, so a line is all that there is to read.
  static bool receive(std::string& line) {
    std::array<char, 4096> piece{};
    for (line.clear(); !line.ends_with('\n');) {
      const ssize_t count = read(kChannel, piece.data(), piece.size());
      if (count > 0) {
        line.append(piece.data(), static_cast<std::size_t>(count));
      } else if (count == 0 || errno != EINTR) {
        return false;
      }
    }
    return true;
  }

  void map(std::size_t size) {
    if (size == memory_.size()) return;
    munmap(memory_.data(), memory_.size());
    void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, kInheritedFd, 0);
    if (memory == MAP_FAILED) throw Error("cannot map the memory file");
    memory_ = {static_cast<std::byte*>(memory), size};
  }

  static json done(const json& call, const json& value = nullptr) {
    json reply{{"kind", "done"}, {"id", call.at("id")}};
    if (!value.is_null()) reply["value"] = value;
    return reply;
  }

  json answer(const json& call) {
    const std::string verb = call.at("kind");
    if (verb == "probe") return done(call, probe_(call.at("request").get<std::string>().c_str()));
    if (verb == "fork") {
      fork_and_wait();
      return done(call);
    }
    Exchange exchange{*binding_, memory_.data(), call};
    const cuda::Code code = verbs().at(verb)(exchange);
    if (code == cuda::kSuccess) return done(call, exchange.value);
    if (code == cuda::kNotSupported)
      return {{"kind", "unsupported"},
              {"id", call.at("id")},
              {"message", fmt::format("the {} binding lacks this '{}'", name_, verb)}};
    return {{"kind", "refused"},
            {"id", call.at("id")},
            {"code", code},
            {"name", binding_->error_name(code)},
            {"log", exchange.log}};
  }

  json on_threads(const json& call) {
    const json& lists = call.at("calls");
    std::vector<json> answers(lists.size(), json::array());
    std::latch together(std::ssize(lists));
    std::vector<std::jthread> threads;
    threads.reserve(lists.size());
    for (std::size_t n = 0; n < lists.size(); ++n) {
      threads.emplace_back([&, n] {
        together.arrive_and_wait();
        for (const json& one : lists[n]) answers[n].push_back(answer(one));
      });
    }
    threads.clear();
    return done(call, answers);
  }

  std::string name_;
  std::unique_ptr<cuda::Binding> binding_;
  long long (*probe_)(const char*);
  std::span<std::byte> memory_;
};

}  // namespace
}  // namespace lockstep::bindings

int main(int argc, char** argv) {
  try {
    if (argc != 5) throw lockstep::Error("lockstep-binding is for Lockstep to start");
    lockstep::bindings::Server({argv + 1, argv + argc}).serve();
    return 0;
  } catch (const std::exception& error) {
    static_cast<void>(std::fputs(error.what(), stderr));
    return 2;
  }
}
