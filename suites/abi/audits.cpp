#include "suites/abi/audits.hpp"

#include <map>
#include <mutex>
#include <tuple>

#include "abi/audit.hpp"
#include "abi/libclang.hpp"
#include "abi/sources.hpp"
#include "backends/cuda/faults/faults.hpp"
#include "base/text.hpp"

namespace lockstep {
namespace {

using enum NoResult::Kind;

constexpr const char* kByName =
#include "by_name.h.inc"
    ;
constexpr const char* kByAddress =
#include "by_address.json.inc"
    ;
constexpr const char* kGenerated =
#include "generated.rs.inc"
    ;

std::vector<abi::Source> fixtures(const cuda::Fault& fault) {
  std::vector<abi::Source> sources{
      {"by_name.h", kByName}, {"by_address.json", kByAddress}, {"generated.rs", kGenerated}};
  if (!fault.is_in_declarations) return sources;
  for (abi::Source& source : sources) source.text = replace_all(source.text, fault.correct, fault.faulty);
  return sources;
}

// Thrust's header needs a C++ library, which is here for no other target. So its two declarations are taken
// out and compiled alone.
abi::Source thrusts_pointers(const fs::path& headers) {
  constexpr const char* kHeader = "thrust/system/cuda/memory_resource.h";
  std::error_code ignored;
  const fs::path file =
      fs::exists(headers / "cccl" / kHeader, ignored) ? headers / "cccl" / kHeader : headers / kHeader;
  if (!fs::exists(file, ignored)) throw NoResult(Skipped, "this toolkit has no Thrust");
  const std::string text = read_file(file);
  std::string source = "#include <cstddef>\n#include <cuda_runtime_api.h>\n";
  for (const std::string name : {"allocation_fn", "deallocation_fn"}) {
    const std::size_t first_use = text.find(name);
    const std::size_t start = text.rfind('\n', first_use);
    const std::size_t end = text.find(';', first_use);
    if (end == std::string::npos || start == std::string::npos)
      throw NoResult(Skipped, "this Thrust declares no " + name);
    source += text.substr(start, end + 1 - start);
  }
  return {"thrust.hpp", source + "\nallocation_fn thrust_cudaMalloc;\ndeallocation_fn thrust_cudaFree;\n"};
}

abi::Findings audit(Audited audited, const abi::Target& target, const TargetSetup& setup) {
  if (audited == Audited::Headers) {
    abi::Findings findings;
    abi::audit(abi::read_headers(setup.headers, target).declared, {},
               abi::library_headers(setup.headers, target), target, findings);
    return findings;
  }
  const abi::Claim claim{.sources = audited == Audited::Thrust ? std::vector{thrusts_pointers(setup.headers)}
                                                               : fixtures(cuda::fault_named(setup.fault)),
                         .lookup = {abi::Lookup::Way::Name},
                         .targets = {std::string(target.name)}};
  return abi::audit_binding(claim, setup.headers).findings;
}

}  // namespace

const abi::Findings& findings_of(Audited audited, const std::string& api, const abi::Target& target,
                                 const TargetSetup& setup) {
  if (!setup.is_built_in)
    throw NoResult(Unsupported, "an adapter has no declarations; `lockstep abi` audits a binding's");
  if (setup.headers.empty() || abi::headers_in(setup.headers).empty())
    throw NoResult(Skipped, "found no CUDA headers");
  try {
    abi::clang::library();
  } catch (const Error& error) {
    throw NoResult(Skipped, error.what());
  }

  static std::mutex mutex;
  static std::map<std::tuple<Audited, std::string_view, std::string, std::string>, abi::Findings> made;
  const std::scoped_lock lock(mutex);
  try {
    if (!abi::library_headers(setup.headers, target).apis.contains(api))
      throw NoResult(Skipped, fmt::format("{} lacks the headers of the {} API", setup.headers, api));
    const std::tuple key(audited, target.name, setup.headers, setup.fault);
    if (const abi::Findings* found = abi::find_in(made, key)) return *found;
    return made.emplace(key, audit(audited, target, setup)).first->second;
  } catch (const Error& error) {
    throw NoResult(Failed, error.what());
  }
}

}  // namespace lockstep
