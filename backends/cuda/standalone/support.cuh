// The host's side of a stand-alone program. It follows kHelpers, kKernel, kOnError and kSeconds, and holds
// only the snippets that `main` uses. LS_HOST is for a kernel that runs on the CPU, LS_BARRIER for one of
// those whose threads wait for each other, LS_NVRTC for that compiler, and LS_EMPTY_FILES for one that needs
// kEmptyFiles.

// @always
#ifndef LS_HOST
#include <cuda.h>
#endif
#include <dlfcn.h>
#ifdef LS_NVRTC
#include <nvrtc.h>
#else
#include <spawn.h>
#include <sys/wait.h>
#endif
#ifdef LS_HOST
#include <sys/mman.h>
#endif
#ifdef LS_BARRIER
#include <ucontext.h>
#endif
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

typedef unsigned long long u64;
typedef std::vector<std::string> Words;
typedef std::vector<unsigned char> Bytes;

struct Dim {
  unsigned x, y, z;
};

static void stop(int status, const std::string& why) {
  std::printf("%s: %s\n", status == 1 ? "FAULT" : "CANNOT TELL", why.c_str());
  std::exit(status);
}

static void stop_at_signal(int signal) {
  const char* what = signal == SIGALRM ? "it hangs\n" : "it crashes\n";
  if (write(STDOUT_FILENO, what, std::strlen(what)) < 0) _exit(2);
  _exit(kOnError);
}

static void watch_for_crashes() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM}) std::signal(signal, stop_at_signal);
}

// @snippet choose
// The variable's value; or else the file with which this was seen, if it is here; or else the usual name.
static std::string choose(const char* variable, const char* seen, const char* usual) {
  if (const char* chosen = std::getenv(variable)) return chosen;
  return access(seen, F_OK) == 0 ? seen : usual;
}

// @always
static void* load_library(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (library == nullptr) stop(2, dlerror());
  return library;
}

static void* symbol(void* library, const char* name) {
  void* found = dlsym(library, name);
  if (found == nullptr) stop(2, dlerror());
  return found;
}

// Libraries are loaded at run time, so that this builds without them and can be given other versions.
#define QUOTE(name) #name
#define CALL(library, function, ...) ((decltype(&function))symbol(library, QUOTE(function)))(__VA_ARGS__)

#ifdef LS_NVRTC
// @snippet compile
// `words` are the library, the kind of code and the options. It gives nothing if it fails.
static std::string compile(const Words& words, const std::string& source) {
  void* nvrtc = load_library(words[0]);
  int major = 0, minor = 0;
  CALL(nvrtc, nvrtcVersion, &major, &minor);
  const std::string version = std::to_string(major) + "." + std::to_string(minor);
  std::printf("NVRTC %s\n", version.c_str());
  // Not every build of it looks for this beside itself.
  dlopen((words[0].substr(0, words[0].rfind('/') + 1) + "libnvrtc-builtins.so." + version).c_str(), RTLD_NOW);

  std::vector<const char*> options;
  for (size_t n = 2; n < words.size(); ++n) options.push_back(words[n].c_str());
  nvrtcProgram program = nullptr;
  if (CALL(nvrtc, nvrtcCreateProgram, &program, source.c_str(), "module.cu", 0, nullptr, nullptr)) return "";
  const bool failed = CALL(nvrtc, nvrtcCompileProgram, program, (int)options.size(), options.data());
  size_t size = 0;
  if (failed) {
    CALL(nvrtc, nvrtcGetProgramLogSize, program, &size);
    std::string log(size, '\0');
    CALL(nvrtc, nvrtcGetProgramLog, program, &log[0]);
    std::puts(log.c_str());
    return "";
  }
  const bool ptx = words[1] == "ptx";
  ptx ? CALL(nvrtc, nvrtcGetPTXSize, program, &size) : CALL(nvrtc, nvrtcGetCUBINSize, program, &size);
  std::string image(size, '\0');
  ptx ? CALL(nvrtc, nvrtcGetPTX, program, &image[0]) : CALL(nvrtc, nvrtcGetCUBIN, program, &image[0]);
  return image;
}
#else
// @snippet compile needs choose
// Runs a command in which SOURCE and OUTPUT stand for files in FOLDER. It gives nothing if that fails.
static std::string compile(Words words, const std::string& source) {
  std::string folder = choose("TMPDIR", "/tmp", ".") + "/repro-XXXXXX";
  if (mkdtemp(&folder[0]) == nullptr) stop(2, "cannot make " + folder);
  Words files = {folder + "/module.cu", folder + "/module.out"};
  std::ofstream(files[0]) << source;
#ifdef LS_EMPTY_FILES
  for (const char* name : kEmptyFiles) {
    files.push_back(folder + "/" + name);
    std::ofstream(files.back()) << "";
  }
#endif
  std::vector<char*> command;
  for (std::string& word : words) {
    word = word == "SOURCE" ? files[0] : word == "OUTPUT" ? files[1] : word == "FOLDER" ? folder : word;
    command.push_back(&word[0]);
  }
  command.push_back(nullptr);
  pid_t child = 0;
  int status = -1;
  if (posix_spawnp(&child, command[0], nullptr, nullptr, command.data(), environ) == 0)
    waitpid(child, &status, 0);
  std::ifstream output(files[1], std::ios::binary);
  const std::string image(std::istreambuf_iterator<char>(output), {});
  for (const std::string& file : files) unlink(file.c_str());
  rmdir(folder.c_str());
  return status == 0 ? image : "";
}
#endif

// @snippet build needs compile
static std::string build(const Words& words) {
  alarm(kSeconds);
  const std::string image = compile(words, std::string(kHelpers) + kKernel);
  alarm(0);
  if (image.empty() && compile(words, kHelpers).empty()) stop(2, words[0] + " is missing or does not work");
  if (image.empty()) stop(kOnError, "the kernel does not compile");
  return image;
}

// @always
#ifdef LS_HOST
static void* module;

static void load(const std::string& image) {
  const int file = memfd_create("module", 0);
  if (write(file, image.data(), image.size()) != (ssize_t)image.size()) stop(2, "cannot hold the module");
  module = load_library("/proc/self/fd/" + std::to_string(file));
}

static u64 allocate(u64 size) {
  void* memory = nullptr;
  if (posix_memalign(&memory, 256, size) != 0) stop(2, "out of memory");
  return (u64)memory;
}

// @snippet fill
static void fill(u64 to, int byte, u64 size) { std::memset((void*)to, byte, size); }
// @snippet upload
static void upload(u64 to, const void* from, u64 size) { std::memcpy((void*)to, from, size); }
// @snippet download
static void download(void* to, u64 from, u64 size) { std::memcpy(to, (void*)from, size); }

// @always
static std::vector<void*> pointers;

static void (*entry)(void**);

static void choose_kernel(const std::string& name) {
  entry = (void (*)(void**))symbol(module, (name + "_entry").c_str());
}

static void run_thread() {
  if (entry == nullptr) choose_kernel("kernel");
  entry(pointers.data());
}

#ifdef LS_BARRIER
static ucontext_t scheduler;
static ucontext_t* running;

// Threads take turns, each as far as its next barrier.
static void run_block(Dim& thread, unsigned count) {
  *(void (**)())symbol(module, "__syncthreads") = [] { swapcontext(running++, &scheduler); };
  static Bytes stacks(1024 << 16);
  std::vector<ucontext_t> threads(count);
  std::vector<bool> done(count);
  for (unsigned t = 0; t < count; ++t) {
    getcontext(&threads[t]);
    threads[t].uc_stack = {&stacks[t << 16], 0, 1 << 16};
    threads[t].uc_link = &scheduler;
    makecontext(&threads[t], run_thread, 0);
  }
  for (unsigned left = count, t = 0; left != 0; t = (t + 1) % count) {
    if (done[t]) continue;
    thread = {t, 0, 0};
    swapcontext(&scheduler, running = &threads[t]);
    done[t] = running == &threads[t];  // which a barrier would have changed
    left -= done[t];
  }
}
#else
static void run_block(Dim& thread, unsigned count) {
  for (thread = {0, 0, 0}; thread.x < count; ++thread.x) run_thread();
}
#endif

static void launch(Dim grid, Dim block, std::vector<u64> arguments) {
  pointers.clear();
  for (u64& argument : arguments) pointers.push_back(&argument);
  *(Dim*)symbol(module, "gridDim") = grid;
  *(Dim*)symbol(module, "blockDim") = block;
  Dim& at = *(Dim*)symbol(module, "blockIdx");
  Dim& thread = *(Dim*)symbol(module, "threadIdx");
  alarm(kSeconds);
  for (at.z = 0; at.z < grid.z; ++at.z) {
    for (at.y = 0; at.y < grid.y; ++at.y) {
      for (at.x = 0; at.x < grid.x; ++at.x) run_block(thread, block.x);
    }
  }
}

static void synchronize() { alarm(0); }
#else
static void* driver;
static CUmodule module;
static CUfunction kernel;

static void check(CUresult code, const char* call) {
  if (code == CUDA_SUCCESS) return;
  const char* name = nullptr;
  CALL(driver, cuGetErrorName, code, &name);
  // These say that there is no card, or too little memory, or that the card or its driver cannot run the
  // code.
  bool is_lack = false;
  for (int lack : {2, 3, 34, 35, 46, 100, 101, 209, 221, 222, 223, 801, 802, 803, 804})
    is_lack |= code == lack;
  stop(is_lack ? 2 : kOnError, std::string(call) + " gives " + (name ? name : std::to_string(code)));
}
#define CU(function, ...) check(CALL(driver, function, __VA_ARGS__), #function)

static void use_first_card(const std::string& library) {
  driver = load_library(library);
  CUdevice device = 0;
  CUcontext context = nullptr;
  char name[256] = "";
  int code = CALL(driver, cuInit, 0);
  if (code == 0) code = CALL(driver, cuDeviceGet, &device, 0);
  if (code == 0) code = CALL(driver, cuDevicePrimaryCtxRetain, &context, device);
  if (code == 0) code = CALL(driver, cuCtxSetCurrent, context);
  if (code != 0) stop(2, "no card can be used: error " + std::to_string(code));
  CU(cuDeviceGetName, name, 255, device);
  std::puts(name);
}

static void load(const std::string& image) {
  CU(cuModuleLoadDataEx, &module, image.c_str(), 0, nullptr, nullptr);
  CU(cuModuleGetFunction, &kernel, module, "kernel");
}

// @snippet choose_kernel
static void choose_kernel(const char* name) { CU(cuModuleGetFunction, &kernel, module, name); }

// @always
static u64 allocate(u64 size) {
  CUdeviceptr address = 0;
  CU(cuMemAlloc, &address, size);
  return address;
}

// @snippet fill
static void fill(u64 to, int byte, u64 size) { CU(cuMemsetD8, to, byte, size); }
// @snippet upload
static void upload(u64 to, const void* from, u64 size) { CU(cuMemcpyHtoD, to, from, size); }
// @snippet download
static void download(void* to, u64 from, u64 size) { CU(cuMemcpyDtoH, to, from, size); }

// @snippet copy_array
// Between rows that lie `pitch` bytes apart and an array, whose width is in bytes too.
static void copy_array(bool to_array, CUarray array, const void* rows, size_t pitch, Dim size) {
  CUDA_MEMCPY3D copy = {};
  copy.srcMemoryType = to_array ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_ARRAY;
  copy.dstMemoryType = to_array ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_HOST;
  (to_array ? copy.dstArray : copy.srcArray) = array;
  copy.srcHost = to_array ? rows : nullptr;
  copy.dstHost = to_array ? nullptr : (void*)rows;
  copy.srcPitch = copy.dstPitch = pitch;
  copy.WidthInBytes = size.x;
  copy.srcHeight = copy.dstHeight = copy.Height = size.y;
  copy.Depth = size.z;
  CU(cuMemcpy3D, &copy);
}

// @always
// An argument of fewer than 8 bytes is the start of its u64.
static void launch(Dim grid, Dim block, std::vector<u64> arguments) {
  std::vector<void*> pointers;
  for (u64& argument : arguments) pointers.push_back(&argument);
  alarm(kSeconds);
  CU(cuLaunchKernel, kernel, grid.x, grid.y, grid.z, block.x, block.y, block.z, 0, nullptr, pointers.data(),
     nullptr);
}

static void synchronize() {
  check(((CUresult(*)())symbol(driver, "cuCtxSynchronize"))(), "the kernel");
  alarm(0);
}
#endif

static int wrong;

// @snippet expect
struct Range {
  u64 low, high;
};

// The bits of a right value lie in one of the ranges. With no digits, only the bits are shown.
template <class T, int Digits = 20>
static void expect(const char* name, const unsigned char* at, const char* right, std::vector<Range> ranges) {
  T value;
  u64 bits = 0;
  std::memcpy(&value, at, sizeof value);
  std::memcpy(&bits, at, sizeof value);
  bool is_right = false;
  for (const Range& range : ranges) is_right |= bits >= range.low && bits <= range.high;
  wrong += !is_right;
  std::printf("%s %s: expected %s, actual ", is_right ? "ok   " : "WRONG", name, right);
  if (Digits != 0) std::printf("%.*Lg ", Digits, (long double)value);
  std::printf("(0x%0*llx)\n", 2 * (int)sizeof value, bits);
}

// @always
static int verdict() {
  std::puts(wrong != 0 ? "FAULT: it gives wrong values" : "The fault does not show.");
  return wrong != 0;
}
