// Modules, which must be PTX.

#include <cstdlib>

#include "harness/mock/driver.hpp"
#include "harness/mock/ptx.hpp"

namespace lockstep::mock {
namespace {

void give_log(const std::string& log, std::span<const CUjit_option> options, void** values) {
  const auto buffer = std::ranges::find(options, CU_JIT_ERROR_LOG_BUFFER);
  const auto size = std::ranges::find(options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
  if (buffer == options.end() || size == options.end()) return;
  void*& room = values[size - options.begin()];
  const auto most = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(room));
  if (most == 0) return;
  char* const text = static_cast<char*>(values[buffer - options.begin()]);
  const std::size_t written = log.copy(text, most - 1);
  text[written] = 0;
  room = reinterpret_cast<void*>(written);
}

}  // namespace
}  // namespace lockstep::mock

using namespace lockstep::mock;

CUresult cuModuleLoadDataEx(CUmodule* made, const void* image, unsigned count, CUjit_option* options,
                            void** values) {
  return in_context([&](Driver& driver) {
    const std::string_view text = &at(static_cast<const char*>(image));
    require(driver.card().fault != Fault::LoadsNothing, CUDA_ERROR_INVALID_IMAGE);
    require(!text.starts_with("\177ELF"), CUDA_ERROR_NO_BINARY_FOR_GPU);
    require(driver.card().fault != Fault::NoJit, CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    require(text.find(".version") != std::string_view::npos, CUDA_ERROR_INVALID_IMAGE);
    const Ptx ptx = read_ptx(text, driver.card().model->arch);
    give_log(ptx.error, {options, count}, values);
    require(ptx.error.empty(), CUDA_ERROR_INVALID_PTX);

    at(made) = driver.new_handle<CUmodule>();
    Module& module = driver.modules[*made] = {current_context(driver), std::string(text)};
    for (const auto& [name, parameters] : ptx.kernels) {
      module.functions[name] = driver.new_handle<CUfunction>();
      driver.functions[module.functions[name]] = {module.context, name, parameters};
    }
  });
}

CUresult cuModuleLoadData(CUmodule* made, const void* image) {
  return cuModuleLoadDataEx(made, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule module) {
  return in_context([&](Driver& driver) {
    for (const auto& [name, function] : find(driver.modules, module).functions)
      driver.functions.erase(function);
    driver.modules.erase(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context([&](Driver& driver) {
    at(function) = find(find(driver.modules, module).functions, std::string(&at(name)), CUDA_ERROR_NOT_FOUND);
    if (driver.card().fault == Fault::CrashesOnLoad && driver.functions.at(*function).is_unary())
      std::abort();
  });
}
