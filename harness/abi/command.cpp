#include "harness/abi/command.hpp"

#include <memory>

#include "abi/json.hpp"
#include "abi/names.hpp"
#include "abi/sources.hpp"
#include "backends/cuda/compile/toolkit.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "harness/abi/isolation.hpp"
#include "harness/cli/console.hpp"

namespace lockstep {
namespace {

constexpr const char* kExamples = R"(Examples:
  lockstep abi src/driver/sys.rs --feature dynamic-loading
  lockstep abi loader.h --lookup proc-address:12000 --target all
  lockstep abi binding.json --json
  lockstep abi --diff /usr/local/cuda-12.9 --toolkit /usr/local/cuda-13.0
  lockstep abi --print-manifest --target windows-x86_64)";

struct Request {
  std::vector<std::string> files;
  abi::Claim claim;
  std::string toolkit;
  std::string older;
  unsigned timeout = 60;
  bool prints_manifest = false;
  bool as_json = false;
  bool is_whole = false;
};

fs::path headers_of(const std::string& toolkit) {
  for (const fs::path& folder : cuda::toolkit_folders(toolkit)) {
    if (fs::path headers = abi::headers_in(folder); !headers.empty()) return headers;
  }
  if (toolkit.empty()) throw Error("found no CUDA toolkit with cuda.h; name one with --toolkit");
  throw Error("there is no cuda.h in {}, nor in its include folder", toolkit);
}

void refuse_what_cannot_apply(const Request& request) {
  const int tasks =
      (request.files.empty() ? 0 : 1) + (request.older.empty() ? 0 : 1) + (request.prints_manifest ? 1 : 0);
  if (tasks != 1) throw Error("abi takes one of: a binding's files, --diff TOOLKIT, or --print-manifest");
  const abi::Claim& claim = request.claim;
  const bool describes_a_binding = claim.lookup.way != abi::Lookup::Way::Unstated ||
                                   !claim.features.empty() || !claim.defines.empty() ||
                                   !claim.include_folders.empty();
  if (request.files.empty() && describes_a_binding)
    throw Error("--lookup, --feature, -D and -I go with a binding's files");
  if (request.prints_manifest && claim.targets.size() > 1) throw Error("--print-manifest takes one target");
}

struct Outcome {
  std::string text;
  bool has_complaints = false;
  bool is_empty = false;  // an audit that checked nothing
};

Outcome outcome_of(Request request) {
  abi::Claim& claim = request.claim;
  claim.targets = abi::target_names(claim.targets);
  refuse_what_cannot_apply(request);
  const fs::path headers = headers_of(request.toolkit);
  const auto shown = [&](const abi::AuditReport& account) {
    return request.as_json ? to_json(account) : to_text(account, request.is_whole);
  };
  if (request.files.empty()) {
    const std::vector<std::string> targets = claim.targets.empty() ? abi::usual_targets() : claim.targets;
    if (!request.prints_manifest)
      return {shown(abi::compare_toolkits(headers_of(request.older), headers, targets))};
    const abi::Target& target = abi::target_named(targets[0]);
    return {manifest_of(library_headers(headers, target), target)};
  }
  for (const std::string& file : request.files) claim.sources.push_back(abi::read_source(file));
  const abi::AuditReport account = audit_binding(claim, headers);
  return {shown(account), !account.findings.of(abi::Remark::Weight::Complaint).empty(),
          account.findings.checked().empty()};
}

int run(const Request& request) {
  if (const std::optional<int> status = continue_in_child(request.timeout)) return *status;
  const Outcome outcome = outcome_of(request);
  // A pager may hold the output for as long as it likes.
  lift_time_limit();
  print(outcome.text);
  if (outcome.has_complaints) return 1;
  if (outcome.is_empty)
    throw Error("nothing was checked: no declaration in these files could be matched with one of CUDA's");
  return 0;
}

}  // namespace

Action declare_abi(Declarer& add) {
  const auto request = std::make_shared<Request>();
  abi::Claim& claim = request->claim;
  const auto each_into = [](std::vector<std::string>& list) {
    return [&list](const std::string& text) {
      for (const std::string& part : split(text, ',')) list.push_back(part);
    };
  };
  add.words("FILE", "A binding's declarations: C, C++, Rust from bindgen, or a JSON manifest",
            request->files);
  add.value("--target", "NAME",
            "A target that it claims: " + join(abi::target_names({"all"}), ", ") +
                ", a glob, or all. Default: the first three",
            each_into(claim.targets));
  add.value("--lookup", "HOW", "How it fills its function pointers: name, header, or proc-address:VERSION",
            [&](const std::string& text) { claim.lookup = abi::parse_lookup(text); });
  add.value("--feature", "NAME", "A Cargo feature that is on", each_into(claim.features));
  add.value("-D,--define", "NAME[=VALUE]", "A macro for C, or a cfg for Rust",
            [&](const std::string& text) { claim.defines.push_back(text); });
  add.value("-I,--include", "DIR", "A folder of headers for C", [&](const std::string& text) {
    if (std::error_code ignored; !fs::is_directory(text, ignored))
      throw Error("-I {}: there is no such folder", text);
    claim.include_folders.push_back(text);
  });
  add.value("--toolkit", "DIR", "The toolkit, or its folder of headers. Default: the first that is found",
            [&toolkit = request->toolkit](const std::string& text) { toolkit = text; });
  add.value("--diff", "DIR", "Show what has changed since this other toolkit",
            [&older = request->older](const std::string& text) { older = text; });
  add.value("--timeout", "S", "The longest that it may take. Default: 60",
            [&timeout = request->timeout](const std::string& text) {
              timeout = static_cast<unsigned>(whole_number("--timeout", text, 1, 86400));
            });
  add.flag("--print-manifest", "Print the headers' own declarations as a manifest", request->prints_manifest);
  add.flag("--all", "Cut no list short", request->is_whole);
  add.flag("--json", "Print JSON", request->as_json);
  add.examples(kExamples);
  return [request] { return run(*request); };
}

}  // namespace lockstep
