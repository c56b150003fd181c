#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <mutex>
#include <utility>

#include "backends/bindings/native.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace lockstep::cuda {
namespace {

constexpr Code kInvalidImage = 200;
constexpr Code kNotFound = 500;
constexpr std::uint64_t kLarge = 1U << 30U;

// A kernel's entry, and its module's copies of the built-in variables (see host_shim.cuh).
struct HostKernel {
  void (*entry)(void**);
  Dim* thread;
  Dim* block;
  Dim* block_size;
  Dim* grid_size;
  void (**barrier)();
};

// Runs a block's threads one after another. Only a thread that waits at a barrier keeps a stack of its own.
class BlockRunner {
 public:
  void run(const HostKernel& kernel, void** arguments) {
    kernel_ = &kernel;
    arguments_ = arguments;
    running = this;
    *kernel.barrier = wait_at_barrier;
    next_thread_ = 0;
    const Dim& block = *kernel.block_size;
    threads_ = block[0] * block[1] * block[2];
    for (std::size_t used = 0; next_thread_ < threads_; ++used) {
      if (used == fibers_.size()) fibers_.emplace_back();
      start(fibers_[used]);
    }
    while (!waiting_.empty()) {
      for (Fiber* fiber : std::exchange(waiting_, {})) resume(*fiber);
    }
  }

 private:
  struct Fiber {
    ucontext_t context{};
    std::vector<std::byte> stack = std::vector<std::byte>(std::size_t{1} << 16U);
  };

  void start(Fiber& fiber) {
    if (getcontext(&fiber.context) != 0) throw Error("cannot start a kernel's thread on the host");
    fiber.context.uc_stack = {.ss_sp = fiber.stack.data(), .ss_size = fiber.stack.size()};
    fiber.context.uc_link = &scheduler_;
    makecontext(&fiber.context, run_threads, 0);
    resume(fiber);
  }

  void resume(Fiber& fiber) {
    current_ = &fiber;
    swapcontext(&scheduler_, &fiber.context);
  }

  static void run_threads() {
    BlockRunner& self = *running;
    const Dim block = *self.kernel_->block_size;
    while (self.next_thread_ < self.threads_) {
      const unsigned n = self.next_thread_++;
      // Most blocks are one row, and a division costs more than most threads do.
      *self.kernel_->thread =
          n < block[0] ? Dim{n, 0, 0} : Dim{n % block[0], n / block[0] % block[1], n / block[0] / block[1]};
      self.kernel_->entry(self.arguments_);
    }
  }

  static void wait_at_barrier() {
    BlockRunner& self = *running;
    const Dim thread = *self.kernel_->thread;
    self.waiting_.push_back(self.current_);
    swapcontext(&self.current_->context, &self.scheduler_);
    *self.kernel_->thread = thread;
  }

  static inline thread_local BlockRunner* running = nullptr;  // makecontext passes no pointer

  const HostKernel* kernel_ = nullptr;
  void** arguments_ = nullptr;
  unsigned threads_ = 0;
  unsigned next_thread_ = 0;
  ucontext_t scheduler_{};
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> waiting_;
  Fiber* current_ = nullptr;
};

class HostBinding final : public Binding {
 public:
  explicit HostBinding(const std::string& folder) : folder_(folder) {}

  std::string error_name(Code code) override { return code == kOutOfMemory ? "out of memory" : "not loaded"; }
  Code init() override { return kSuccess; }
  Code use_device(int /*device*/) override { return kSuccess; }

  Code allocate(std::uint64_t size, Handle& address) override {
    constexpr std::size_t kAlignment = 256;  // as on a card
    // The system would grant more, and then kill the process.
    if (size > kLarge && size > static_cast<std::uint64_t>(sysconf(_SC_AVPHYS_PAGES) * getpagesize()) / 2)
      return kOutOfMemory;
    void* memory = nullptr;
    if (posix_memalign(&memory, kAlignment, size) != 0) return kOutOfMemory;
    address = to_handle(memory);
    return kSuccess;  // NOLINT(clang-analyzer-unix.Malloc): the handle owns it
  }

  Code release(Handle address) override {
    std::free(from_handle<void*>(address));
    return kSuccess;
  }

  Code upload(Handle address, std::span<const std::byte> from) override {
    std::memcpy(from_handle<void*>(address), from.data(), from.size());
    return kSuccess;
  }

  Code download(std::span<std::byte> to, Handle address) override {
    std::memcpy(to.data(), from_handle<void*>(address), to.size());
    return kSuccess;
  }

  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    std::memset(from_handle<void*>(address), static_cast<int>(value), size);
    return kSuccess;
  }

  Code copy(Handle to, Handle from, std::uint64_t size) override {
    return upload(to, {from_handle<const std::byte*>(from), size});
  }

  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    const fs::path path = folder_.path() / fmt::format("{}.so", modules_++);
    write_file(path, image);
    module = to_handle(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
    if (module == 0) log = dlerror();
    return module == 0 ? kInvalidImage : kSuccess;
  }

  Code unload_module(Handle module) override {
    return dlclose(from_handle<void*>(module)) == 0 ? kSuccess : kInvalidImage;
  }

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    const auto symbol = [&](const std::string& wanted) {
      return dlsym(from_handle<void*>(module), wanted.c_str());
    };
    const auto variable = [&](const char* wanted) { return static_cast<Dim*>(symbol(wanted)); };
    void* entry = symbol(name + "_entry");
    if (entry == nullptr) return kNotFound;
    const std::scoped_lock lock(mutex_);
    kernel = to_handle(&kernels_.emplace_back(HostKernel{
        reinterpret_cast<void (*)(void**)>(entry), variable("threadIdx"), variable("blockIdx"),
        variable("blockDim"), variable("gridDim"), static_cast<void (**)()>(symbol("__syncthreads"))}));
    return kSuccess;
  }

  Code launch(Handle handle, const Configuration& how, std::span<const KernelArgument> arguments) override {
    const auto& grid = how.grid;
    // A module that has dynamic shared memory holds it itself.
    if (how.stream != 0) return kNotSupported;
    const HostKernel& kernel = *from_handle<const HostKernel*>(handle);
    std::vector<void*> pointers = pointers_to(arguments);
    *kernel.grid_size = grid;
    *kernel.block_size = how.block;
    for (unsigned z = 0; z < grid[2]; ++z) {
      for (unsigned y = 0; y < grid[1]; ++y) {
        for (unsigned x = 0; x < grid[0]; ++x) {
          *kernel.block = {x, y, z};
          runner_.run(kernel, pointers.data());
        }
      }
    }
    return kSuccess;
  }

  Code synchronize() override { return kSuccess; }

 private:
  TemporaryFolder folder_;
  std::atomic<unsigned> modules_ = 0;
  std::mutex mutex_;
  std::deque<HostKernel> kernels_;
  BlockRunner runner_;
};

}  // namespace

std::unique_ptr<Binding> host_binding(const std::string& folder) {
  return std::make_unique<HostBinding>(folder);
}

}  // namespace lockstep::cuda
