#include "backends/cuda/server/verbs.hpp"

#include <cstring>

#include <fmt/format.h>

namespace lockstep::bindings {
namespace {

using cuda::Binding;
using cuda::Code;
using cuda::Handle;
using cuda::KernelArgument;
using nlohmann::json;
using Verb = std::function<Code(Exchange&)>;

int device_of(const Exchange& it) { return it.call.at("device"); }

std::span<std::byte> bytes_of(const Exchange& it) { return {it.memory + it["offset"], it["bytes"]}; }

cuda::Rows rows_of(const Exchange& it) { return {it["address"], it["pitch"], it["width"], it["height"]}; }

std::span<std::byte> host_rows_of(const Exchange& it) {
  return {it.memory + it["offset"], ((it["height"] - 1) * it["host_pitch"]) + it["width"]};
}

Type type_of(const json& scalar) { return find_type(scalar.at("type").get<std::string>()).value(); }

Bits bits_of(const json& scalar) { return std::stoull(scalar.at("bits").get<std::string>(), nullptr, 16); }

KernelArgument argument_of(const json& given) {
  if (given.at("type") == "address")
    return {.kind = KernelArgument::Kind::Address, .bits = given.at("value")};
  if (given.at("type") != "struct") return {.type = type_of(given), .bits = bits_of(given)};
  KernelArgument::Struct whole{.alignment = given.at("alignment"),
                               .bytes = Bytes(given.at("bytes").get<std::size_t>())};
  for (const json& field : given.at("fields")) {
    const Bits bits = bits_of(field);
    std::memcpy(&whole.bytes.at(field.at("offset")), &bits, size_of(type_of(field)));
  }
  return {.kind = KernelArgument::Kind::Struct,
          .whole = std::make_shared<KernelArgument::Struct>(std::move(whole))};
}

Code launch(Exchange& it) {
  std::vector<KernelArgument> arguments;
  for (const json& given : it.call.at("arguments")) arguments.push_back(argument_of(given));
  return it.binding.launch(
      it["kernel"], {it.call.at("grid"), it.call.at("block"), it.call.at("shared"), it["stream"]}, arguments);
}

// A verb whose value `ask` puts into its second argument.
template <class Value>
Verb asking(std::function<Code(Exchange&, Value&)> ask) {
  return [ask = std::move(ask)](Exchange& it) {
    Value value{};
    const Code code = ask(it, value);
    it.value = value;
    return code;
  };
}

template <class Value>
Verb giving(Code (*ask)(Exchange&, Value&)) {
  return asking<Value>(ask);
}

template <class Value>
Verb giving(Code (Binding::*ask)(Value&)) {
  return asking<Value>([ask](Exchange& it, Value& value) { return (it.binding.*ask)(value); });
}

template <class Value>
Verb giving(Code (Binding::*ask)(int, Value&)) {
  return asking<Value>([ask](Exchange& it, Value& value) { return (it.binding.*ask)(device_of(it), value); });
}

// A verb with no value, whose arguments are the numbers under those keys.
template <class... Numbers>
Verb taking(Code (Binding::*tell)(Numbers...), auto... keys) {
  return [=](Exchange& it) { return (it.binding.*tell)(static_cast<Numbers>(it[keys])...); };
}

Code error_name(Exchange& it, std::string& name) {
  name = it.binding.error_name(it.call.at("code"));
  return cuda::kSuccess;
}

Code device_uuid(Exchange& it, std::string& digits) {
  std::array<std::uint8_t, 16> uuid{};
  const Code code = it.binding.device_uuid(device_of(it), uuid);
  digits = fmt::format("{:02x}", fmt::join(uuid, ""));
  return code;
}

Code attribute(Exchange& it, int& value) {
  return it.binding.attribute(device_of(it), static_cast<cuda::Attribute>(it["number"]), value);
}

using Members = std::map<std::string, std::uint64_t>;

Code memory_info(Exchange& it, Members& sizes) {
  return it.binding.memory_info(sizes["free"], sizes["total"]);
}

Code allocate(Exchange& it, Handle& address) { return it.binding.allocate(it["bytes"], address); }

Code allocate_rows(Exchange& it, Members& made) {
  cuda::Rows rows{.width = it["width"], .height = it["height"]};
  const Code code = it.binding.allocate_rows(rows);
  made = {{"address", rows.address}, {"pitch", rows.pitch}};
  return code;
}

Code load_module(Exchange& it, Handle& module) {
  return it.binding.load_module({reinterpret_cast<const char*>(bytes_of(it).data()), it["bytes"]}, module,
                                it.log);
}

Code find_kernel(Exchange& it, Handle& kernel) {
  return it.binding.find_kernel(it["module"], it.call.at("name"), kernel);
}

Code elapsed(Exchange& it, double& milliseconds) {
  return it.binding.elapsed(it["start"], it["end"], milliseconds);
}

}  // namespace

const std::map<std::string, Verb>& verbs() {
  static const std::map<std::string, Verb> all{
      {"init", taking(&Binding::init)},
      {"use_device", taking(&Binding::use_device, "device")},
      {"reset", taking(&Binding::reset)},
      {"error_name", giving(error_name)},
      {"driver_version", giving(&Binding::driver_version)},
      {"device_count", giving(&Binding::device_count)},
      {"device_name", giving(&Binding::device_name)},
      {"device_uuid", giving(device_uuid)},
      {"device_memory", giving(&Binding::device_memory)},
      {"memory_info", giving(memory_info)},
      {"attribute", giving(attribute)},
      {"properties", giving(&Binding::properties)},
      {"allocate", giving(allocate)},
      {"allocate_rows", giving(allocate_rows)},
      {"release", taking(&Binding::release, "address")},
      {"upload", [](Exchange& it) { return it.binding.upload(it["address"], bytes_of(it)); }},
      {"download", [](Exchange& it) { return it.binding.download(bytes_of(it), it["address"]); }},
      {"copy", taking(&Binding::copy, "to", "from", "bytes")},
      {"fill", taking(&Binding::fill, "address", "value", "bytes")},
      {"fill_words", taking(&Binding::fill_words, "address", "value", "width", "count")},
      {"upload_rows",
       [](Exchange& it) { return it.binding.upload_rows(rows_of(it), host_rows_of(it), it["host_pitch"]); }},
      {"download_rows",
       [](Exchange& it) {
         return it.binding.download_rows(host_rows_of(it), it["host_pitch"], rows_of(it));
       }},
      {"fill_rows",
       [](Exchange& it) { return it.binding.fill_rows(rows_of(it), static_cast<std::byte>(it["value"])); }},
      {"load_module", giving(load_module)},
      {"unload_module", taking(&Binding::unload_module, "module")},
      {"find_kernel", giving(find_kernel)},
      {"launch", launch},
      {"synchronize", taking(&Binding::synchronize)},
      {"create_stream", giving(&Binding::create_stream)},
      {"destroy_stream", taking(&Binding::destroy_stream, "stream")},
      {"synchronize_stream", taking(&Binding::synchronize_stream, "stream")},
      {"copy_async", taking(&Binding::copy_async, "to", "from", "bytes", "stream")},
      {"create_event", giving(&Binding::create_event)},
      {"destroy_event", taking(&Binding::destroy_event, "event")},
      {"record_event", taking(&Binding::record_event, "event", "stream")},
      {"wait_event", taking(&Binding::wait_event, "event", "stream")},
      {"query_event", taking(&Binding::query_event, "event")},
      {"synchronize_event", taking(&Binding::synchronize_event, "event")},
      {"elapsed", giving(elapsed)},
      {"create_context", giving(&Binding::create_context)},
      {"destroy_context", taking(&Binding::destroy_context, "context")},
      {"push_context", taking(&Binding::push_context, "context")},
      {"pop_context", giving(&Binding::pop_context)},
      {"current_context", giving(&Binding::current_context)},
  };
  return all;
}

}  // namespace lockstep::bindings
