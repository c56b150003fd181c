#include "harness/run/supervisor/messages.hpp"

#include <nlohmann/json.hpp>

#include "base/error.hpp"

namespace lockstep {

namespace cuda {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Card, ordinal, name, uuid, arch, driver, mode, parent)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Survey, cards, why_none, other_names)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostCompiler, command, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClangSetup, release, resources, toolkit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InstalledCompiler, path, version, architectures, clang)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Choice, compiler, arch, code, reach)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, backend, fault, math, headers, host, choice, binding, libcuda,
                                   libcudart)
}  // namespace cuda

namespace adapters {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Command, given, words, card, cache, role, libcuda, trace)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Ready, name, version, gpu, types, forms, takes_tables, operations,
                                   processes, programs, compiles_each_count, compiles_each_fold, features,
                                   verbs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Target, command, ready, is_alone)
}  // namespace adapters

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, target, ids, pictures, dialect, expectations, seed, full_sweeps,
                                   duration, jobs, timeout, cache, remembers, scratch, folder, case_files,
                                   limited_rules, evidence, is_staged, drawing, has_answered, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Message, kind, text, done, total)

namespace {

using Json = nlohmann::json;

std::string line_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

std::string encode(const Job& job) {
  Json json = job;
  if (job.target.card) json["card"] = *job.target.card;
  if (job.adapter) json["adapter"] = *job.adapter;
  if (job.binding) json["binding"] = *job.binding;
  std::string bytes;
  Json::to_cbor(json, bytes);
  return bytes;
}

Job decode_job(std::string_view bytes) {
  const Json json = Json::from_cbor(bytes);
  Job job = json;
  if (json.contains("card")) job.target.card = json.at("card").get<cuda::Card>();
  if (json.contains("adapter")) job.adapter = json.at("adapter").get<adapters::Target>();
  if (json.contains("binding")) job.binding = json.at("binding").get<adapters::Target>();
  return job;
}

std::string encode(const Message& message) { return line_of(message); }

Message decode_message(std::string_view line) {
  try {
    return Json::parse(line);
  } catch (const Json::exception& error) {
    throw Error("a worker sent a damaged message: {}", error.what());
  }
}

std::string encode(const cuda::Survey& survey) { return line_of(survey); }

cuda::Survey decode_survey(std::string_view text) { return Json::parse(text); }

}  // namespace lockstep
