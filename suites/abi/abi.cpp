// Declarations must agree with the toolkit's headers, on every target that a binding may be built for.

#include <algorithm>

#include <fmt/core.h>

#include "abi/names.hpp"
#include "base/text.hpp"
#include "suites/abi/audits.hpp"
#include "suites/suites.hpp"

namespace lockstep {
namespace {

using abi::Remark;

struct Topic {
  std::string id;  // its middle two parts
  Audited audited;
  std::string api;
  std::vector<std::string> subjects;  // globs, each of which must match something that was checked
};

std::vector<Topic> topics() {
  using enum Audited;
  std::vector<Topic> all{
      {"symbol/by-name", Fixtures, "driver", {"cuCtxDestroy*", "cuMemGetInfo*", "cuMemcpy2D*"}},
      {"symbol/by-address", Fixtures, "driver", {"cuCtxCreate", "cuCtxSynchronize", "cuDeviceTotalMem"}},
      {"symbol/nvrtcVersion", Fixtures, "nvrtc", {"nvrtcVersion"}},
      {"struct/CUDA_MEMCPY2D", Fixtures, "driver", {"CUDA_MEMCPY2D"}},
      {"struct/cudaPitchedPtr", Fixtures, "runtime", {"cudaPitchedPtr"}},
      {"struct/cudaExtent", Fixtures, "runtime", {"cudaExtent"}},
      {"enum/CUresult", Fixtures, "driver", {"CUresult", "CUDA_SUCCESS", "CUDA_ERROR_*"}},
      {"enum/CUmemorytype", Fixtures, "driver", {"CUmemorytype", "CU_MEMORYTYPE_*"}},
      {"enum/CUdevice_attribute", Fixtures, "driver", {"CUdevice_attribute", "CU_DEVICE_ATTRIBUTE_*"}},
      {"callback/CUhostFn", Fixtures, "driver", {"CUhostFn", "cuLaunchHostFunc"}},
      {"rust/functions", Fixtures, "driver", {"cuDeviceGetName", "cuArrayCreate_v2", "set_bytes"}},
      {"rust/types",
       Fixtures,
       "driver",
       {"CUDA_ARRAY_DESCRIPTOR_st", "CUdeviceptr", "CU_AD_FORMAT_*", "CU_TRSF_*"}},
      {"thrust/allocation_fn", Thrust, "runtime", {"thrust_cudaMalloc"}},
      {"thrust/deallocation_fn", Thrust, "runtime", {"thrust_cudaFree"}},
  };
  for (const std::string name :
       {"cudaMalloc", "cudaMallocHost", "cudaMallocManaged", "cudaMalloc3D", "cudaFree", "cudaFreeHost",
        "cuMemAlloc", "cuMemFree", "cuMemHostAlloc", "cuMemFreeHost"})
    all.push_back({"pointer/" + name, Fixtures, abi::api_of(name), {name + "_t"}});
  return all;
}

// A program that MinGW builds with NVIDIA's headers calls libraries that MSVC built.
std::vector<Topic> topics_for_mingw() {
  return {{"headers/driver",
           Audited::Headers,
           "driver",
           {"cuMemAlloc_v2", "cuMemFree_v2", "CUhostFn", "CUDA_MEMCPY2D_st"}},
          {"headers/runtime",
           Audited::Headers,
           "runtime",
           {"cudaMalloc", "cudaFree", "cudaHostFn_t", "cudaDeviceProp"}},
          {"headers/nvrtc", Audited::Headers, "nvrtc", {"nvrtcCreateProgram", "nvrtcCompileProgram"}}};
}

void ask(Check& check, const Topic& topic, const abi::Target& target) {
  const abi::Findings& findings = findings_of(topic.audited, topic.api, target, check.context().setup);
  const std::vector<Remark> complaints = findings.of(Remark::Weight::Complaint);
  const std::vector<Remark> uncompared = findings.of(Remark::Weight::Unchecked);
  for (const std::string& glob : topic.subjects) {
    std::set<std::string> subjects;
    for (const auto& [sort, names] : findings.checked())
      std::ranges::copy_if(names, std::inserter(subjects, subjects.end()),
                           [&](const std::string& name) { return glob_matches(glob, name); });
    if (subjects.empty()) check.expect_true(false, glob + " was not checked");
    for (const std::string& subject : subjects) {
      // A doubt about a part is named "subject (part)".
      const auto is_about_it = [&](const Remark& one) { return split(one.subject, ' ')[0] == subject; };
      std::vector<std::string> lines;
      for (const Remark& one : complaints) {
        if (is_about_it(one)) lines.push_back(subject + ": " + one.text);
      }
      for (const Remark& one : uncompared) {
        if (is_about_it(one)) lines.push_back(one.subject + " was not checked: " + one.text);
      }
      check.expect_true(lines.empty(), join(lines, "\n"));
    }
  }
}

}  // namespace

void add_abi_cases(std::vector<Case>& cases) {
  const auto add = [&](const std::vector<Topic>& some, bool only_for_mingw) {
    for (const Topic& topic : some) {
      for (const abi::Target& target : abi::targets()) {
        if (only_for_mingw && target.name == target.library) continue;
        cases.push_back({.id = fmt::format("abi/{}/{}", topic.id, target.name),
                         .programs = [] { return std::vector<Program>(); },
                         .run = [topic, &target](Check& check) { ask(check, topic, target); },
                         .kind = CaseKind::Headers});
      }
    }
  };
  add(topics(), false);
  add(topics_for_mingw(), true);
}

}  // namespace lockstep
