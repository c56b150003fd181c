#include "backends/bindings/remote.hpp"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <mutex>
#include <utility>

#include <fmt/format.h>

#include "backends/bindings/names.hpp"
#include "base/text.hpp"

namespace lockstep::bindings {
namespace {

using cuda::Code;
using cuda::Handle;
using cuda::KernelArgument;
using cuda::Rows;
using cuda::TextureLayout;

using Numbers = std::initializer_list<std::pair<std::string_view, std::uint64_t>>;

std::string keys_of(Numbers numbers) {
  std::string keys;
  for (const auto& [key, number] : numbers)
    keys += fmt::format(R"({}"{}":{})", keys.empty() ? "" : ",", key, number);
  return keys;
}

std::string scalar_keys(Type type, Bits bits) {
  return fmt::format(R"("type":"{}","bits":"0x{:0{}x}")", name_of(type), bits & mask_of(type),
                     2 * size_of(type));
}

std::string encode(const KernelArgument& argument) {
  using enum KernelArgument::Kind;
  if (argument.kind == Value) return '{' + scalar_keys(argument.type, argument.bits) + '}';
  if (argument.kind != Struct)
    return fmt::format(R"({{"type":"{}","value":{}}})", argument.kind == Address ? "address" : "texture",
                       argument.bits);
  const KernelArgument::Struct& whole = *argument.whole;
  std::vector<std::string> fields;
  for (const auto& [type, offset] : whole.fields) {
    Bits bits = 0;
    std::memcpy(&bits, &whole.bytes.at(offset), size_of(type));
    fields.push_back(fmt::format(R"({{"offset":{},{}}})", offset, scalar_keys(type, bits)));
  }
  return fmt::format(
      R"({{"type":"struct","bytes":{},"alignment":{},{}"fields":[{}]}})", whole.bytes.size(), whole.alignment,
      whole.vector.empty() ? "" : fmt::format(R"("vector":"{}",)", whole.vector), join(fields, ","));
}

// That key, and then others.
std::string with_layout(const TextureLayout& layout, Numbers others = {}) {
  const Sampler& sampler = layout.sampler;
  const auto mode = [&](std::size_t axis) {
    return std::array{"wrap", "clamp", "mirror", "border"}.at(
        static_cast<std::size_t>(sampler.address.at(axis)));
  };
  return fmt::format(
      R"("layout":{{"memory":"{}","type":"{}",{},"surface":{},"gathered":{},"normalized":{},"address":["{}","{}","{}"],)"
      R"("border":[{}],"filters":{},"filters_levels":{},"normalized_coordinates":{},"srgb":{}}}{}{})",
      name_of(layout.memory), name_of(layout.type),
      keys_of({{"lanes", layout.components},
               {"width", layout.width},
               {"height", layout.height},
               {"depth", layout.depth},
               {"pitch", layout.pitch},
               {"levels", layout.levels}}),
      layout.is_surface, layout.is_gathered, layout.normalized, mode(0), mode(1), mode(2),
      fmt::join(sampler.border, ","), sampler.filters, sampler.filters_levels, sampler.normalized_coordinates,
      sampler.srgb, others.size() == 0 ? "" : ",", keys_of(others));
}

// The last row has no padding.
std::uint64_t bytes_on_host(const TextureLayout& layout) {
  return (((layout.rows() * layout.slices()) - 1) * layout.pitch) + layout.row_bytes();
}

class RemoteBinding final : public cuda::Binding {
 public:
  RemoteBinding(std::shared_ptr<Caller> caller, OnLoss on_loss)
      : caller_(std::move(caller)), on_loss_(on_loss) {}

  // What came with the code last.
  std::string error_name(Code code) override {
    const std::scoped_lock lock(mutex_);
    return said_[code].empty() ? "unnamed" : said_[code];
  }

  [[nodiscard]] std::string lack() const override {
    for (const char* verb : {"init", "use_device", "allocate", "release", "upload", "download", "load_module",
                             "find_kernel", "launch", "synchronize"}) {
      if (!caller_->has(verb))
        return fmt::format("{} has no verb '{}', which kernels need", caller_->ready().name, verb);
    }
    return "";
  }

  Code init() override { return tell("init"); }
  Code driver_version(int& version) override { return ask(version, "driver_version"); }
  Code device_count(int& count) override { return ask(count, "device_count"); }

  Code device_name(int device, std::string& name) override {
    return call("device_name", device_key(device),
                [&](const Reply& reply) { return take(reply.text, name); });
  }

  Code device_uuid(int device, std::array<std::uint8_t, 16>& uuid) override {
    return call("device_uuid", device_key(device), [&](const Reply& reply) {
      const std::string digits = reply.text.value_or("");
      bool is_whole = digits.size() == 2 * uuid.size();
      for (std::size_t i = 0; is_whole && i < uuid.size(); ++i) {
        const char* first = &digits[2 * i];
        is_whole = std::from_chars(first, first + 2, uuid.at(i), 16).ptr == first + 2;
      }
      return is_whole;
    });
  }

  Code attribute(int device, cuda::Attribute which, int& value) override {
    const auto found = std::ranges::find(attributes(), static_cast<int>(which), &Constant::number);
    return ask(value, "attribute",
               fmt::format(R"({},"name":"{}","number":{})", device_key(device), found->name, found->number));
  }

  Code properties(int device, cuda::Properties& record) override {
    return call("properties", device_key(device),
                [&](const Reply& reply) { return take(reply.members, record); });
  }

  Code device_memory(int device, std::uint64_t& size) override {
    return ask(size, "device_memory", device_key(device));
  }

  Code memory_info(std::uint64_t& free, std::uint64_t& total) override {
    return call("memory_info", "", [&](const Reply& reply) {
      return member(reply, "free", free) && member(reply, "total", total);
    });
  }

  Code use_device(int device) override { return tell("use_device", device_key(device)); }
  Code reset() override { return tell("reset"); }
  Code create_context(int device, Handle& context) override {
    return ask(context, "create_context", device_key(device));
  }
  Code destroy_context(Handle context) override { return tell("destroy_context", {{"context", context}}); }
  Code push_context(Handle context) override { return tell("push_context", {{"context", context}}); }
  Code pop_context(Handle& context) override { return ask(context, "pop_context"); }
  Code current_context(Handle& context) override { return ask(context, "current_context"); }

  Code allocate(std::uint64_t size, Handle& address) override {
    return ask(address, "allocate", keys_of({{"bytes", size}}));
  }
  Code release(Handle address) override { return tell("release", {{"address", address}}); }

  Code upload(Handle address, std::span<const std::byte> from) override {
    return send(from, "upload", keys_of({{"address", address}, {"bytes", from.size()}}));
  }

  Code download(std::span<std::byte> to, Handle address) override {
    return fetch(to, "download", keys_of({{"address", address}, {"bytes", to.size()}}));
  }

  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    return tell("fill", {{"address", address}, {"value", static_cast<unsigned>(value)}, {"bytes", size}});
  }

  Code fill_words(Handle address, std::uint32_t value, unsigned width, std::uint64_t count) override {
    return tell("fill_words", {{"address", address}, {"value", value}, {"width", width}, {"count", count}});
  }

  Code copy(Handle to, Handle from, std::uint64_t size) override {
    return tell("copy", {{"to", to}, {"from", from}, {"bytes", size}});
  }

  Code allocate_rows(Rows& rows) override {
    return call("allocate_rows", keys_of({{"width", rows.width}, {"height", rows.height}}),
                [&](const Reply& reply) {
                  return member(reply, "address", rows.address) && member(reply, "pitch", rows.pitch);
                });
  }

  Code upload_rows(const Rows& rows, std::span<const std::byte> from, std::uint64_t host_pitch) override {
    return send(from, "upload_rows", with_rows(rows, "host_pitch", host_pitch));
  }

  Code download_rows(std::span<std::byte> to, std::uint64_t host_pitch, const Rows& rows) override {
    return fetch(to, "download_rows", with_rows(rows, "host_pitch", host_pitch));
  }

  Code fill_rows(const Rows& rows, std::byte value) override {
    return tell("fill_rows", with_rows(rows, "value", static_cast<unsigned>(value)));
  }

  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t offset = place(std::as_bytes(std::span(image.c_str(), image.size() + 1)));
    const Code code = ask(module, "load_module", keys_of({{"offset", offset}, {"bytes", image.size()}}));
    if (code != cuda::kSuccess) log = log_;
    return code;
  }

  Code unload_module(Handle module) override {
    return caller_->has("unload_module") ? tell("unload_module", {{"module", module}}) : cuda::kSuccess;
  }

  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    return ask(kernel, "find_kernel", fmt::format(R"("module":{},"name":"{}")", module, name));
  }

  Code launch(Handle kernel, const cuda::Configuration& how,
              std::span<const KernelArgument> arguments) override {
    std::vector<std::string> encoded;
    for (const KernelArgument& argument : arguments) encoded.push_back(encode(argument));
    return tell("launch",
                fmt::format(R"({},"grid":[{}],"block":[{}],"arguments":[{}])",
                            keys_of({{"kernel", kernel}, {"shared", how.shared}, {"stream", how.stream}}),
                            fmt::join(how.grid, ","), fmt::join(how.block, ","), join(encoded, ",")));
  }

  Code synchronize() override { return tell("synchronize"); }

  Code create_stream(Handle& stream) override { return ask(stream, "create_stream"); }
  Code destroy_stream(Handle stream) override { return tell("destroy_stream", {{"stream", stream}}); }
  Code synchronize_stream(Handle stream) override { return tell("synchronize_stream", {{"stream", stream}}); }

  Code copy_async(Handle to, Handle from, std::uint64_t size, Handle stream) override {
    return tell("copy_async", {{"to", to}, {"from", from}, {"bytes", size}, {"stream", stream}});
  }

  Code create_event(Handle& event) override { return ask(event, "create_event"); }
  Code destroy_event(Handle event) override { return tell("destroy_event", {{"event", event}}); }
  Code record_event(Handle event, Handle stream) override {
    return tell("record_event", {{"event", event}, {"stream", stream}});
  }
  Code wait_event(Handle event, Handle stream) override {
    return tell("wait_event", {{"event", event}, {"stream", stream}});
  }
  Code query_event(Handle event) override { return tell("query_event", {{"event", event}}); }
  Code synchronize_event(Handle event) override { return tell("synchronize_event", {{"event", event}}); }

  Code elapsed(Handle start, Handle end, double& milliseconds) override {
    return call("elapsed", keys_of({{"start", start}, {"end", end}}),
                [&](const Reply& reply) { return take(reply.number, milliseconds); });
  }

  Code create_array(const TextureLayout& layout, Handle& array) override {
    return ask(array, "create_array", with_layout(layout));
  }

  Code upload_array(Handle array, const TextureLayout& layout, const std::byte* rows) override {
    return send({rows, bytes_on_host(layout)}, "upload_array", with_layout(layout, {{"array", array}}));
  }

  Code download_array(std::byte* rows, Handle array, const TextureLayout& layout) override {
    return fetch({rows, bytes_on_host(layout)}, "download_array", with_layout(layout, {{"array", array}}));
  }

  Code destroy_array(Handle array) override { return tell("destroy_array", {{"array", array}}); }

  Code find_level(Handle mipmap, unsigned level, Handle& array) override {
    return ask(array, "find_level", keys_of({{"mipmap", mipmap}, {"level", level}}));
  }

  Code destroy_mipmap(Handle mipmap) override { return tell("destroy_mipmap", {{"mipmap", mipmap}}); }

  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    return ask(texture, "create_texture", with_layout(layout, {{"over", memory}}));
  }

  Code destroy_texture(Handle texture) override { return tell("destroy_texture", {{"texture", texture}}); }
  Code create_surface(Handle array, Handle& surface) override {
    return ask(surface, "create_surface", keys_of({{"array", array}}));
  }
  Code destroy_surface(Handle surface) override { return tell("destroy_surface", {{"surface", surface}}); }
  [[nodiscard]] bool has_references() const override { return caller_->has("bind_reference"); }

  Code bind_reference(Handle module, const std::string& name, const TextureLayout& layout,
                      Handle memory) override {
    return tell("bind_reference", fmt::format(R"("name":"{}",{})", name,
                                              with_layout(layout, {{"module", module}, {"over", memory}})));
  }

 private:
  static std::string device_key(int device) { return fmt::format(R"("device":{})", device); }

  static std::string with_rows(const Rows& rows, std::string_view key, std::uint64_t number) {
    return keys_of({{"address", rows.address},
                    {"pitch", rows.pitch},
                    {"width", rows.width},
                    {"height", rows.height},
                    {key, number}});
  }

  template <class Given, class Wanted>
  static bool take(const std::optional<Given>& given, Wanted& into) {
    if (given) into = static_cast<Wanted>(*given);
    return given.has_value();
  }

  static bool member(const Reply& reply, const char* key, std::uint64_t& into) {
    if (!reply.members || !reply.members->contains(key)) return false;
    into = static_cast<std::uint64_t>(reply.members->at(key));
    return true;
  }

  // `read` takes the value of a call that was done, and says whether it was of the right form.
  Code call(const std::string& verb, const std::string& keys, const std::function<bool(const Reply&)>& read) {
    const std::scoped_lock lock(mutex_);
    try {
      const Reply reply = caller_->call(verb, keys);
      const Code code = code_of(reply);
      if (code == cuda::kSuccess && !read(reply))
        caller_->end_for_violation(fmt::format("answered '{}' without a 'value' of the right form", verb));
      const bool is_refused = reply.kind == Reply::Kind::Refused;
      if (code != cuda::kSuccess) said_[code] = is_refused ? reply.name : reply.message;
      log_ = is_refused ? reply.message : "";
      return code;
    } catch (const NoResult& loss) {
      if (on_loss_ == OnLoss::Throw) throw;
      const Code code = loss.kind == NoResult::Kind::Skipped ? cuda::kGlueRaised : cuda::kRaised;
      said_[code] = loss.what();
      return code;
    }
  }

  Code tell(const std::string& verb, const std::string& keys = "") {
    return call(verb, keys, [](const Reply&) { return true; });
  }

  Code tell(const std::string& verb, Numbers numbers) { return tell(verb, keys_of(numbers)); }

  template <class Whole>
  Code ask(Whole& into, const std::string& verb, const std::string& keys = "") {
    // A number that does not fit must not be cut down to the right answer.
    return call(verb, keys, [&](const Reply& reply) {
      return reply.whole && std::in_range<Whole>(*reply.whole) && take(reply.whole, into);
    });
  }

  // The offset of those bytes in the memory file, to which they are copied if need be.
  std::uint64_t place(std::span<const std::byte> bytes) {
    const std::span<const std::byte> file = caller_->memory();
    const auto offset =
        reinterpret_cast<std::uintptr_t>(bytes.data()) - reinterpret_cast<std::uintptr_t>(file.data());
    if (offset < file.size()) return offset;
    std::ranges::copy(bytes, caller_->memory(bytes.size()).begin());
    return 0;
  }

  Code send(std::span<const std::byte> from, const std::string& verb, const std::string& keys) {
    const std::scoped_lock lock(mutex_);
    return tell(verb, fmt::format(R"({},"offset":{})", keys, place(from)));
  }

  // What is there goes first. A copy that does nothing would otherwise bring back the last upload.
  Code fetch(std::span<std::byte> to, const std::string& verb, const std::string& keys) {
    const std::scoped_lock lock(mutex_);
    const std::uint64_t offset = place(to);
    const Code code = tell(verb, fmt::format(R"({},"offset":{})", keys, offset));
    if (const std::span<std::byte> got = caller_->memory().subspan(offset, to.size());
        got.data() != to.data())
      std::ranges::copy(got, to.begin());
    return code;
  }

  std::shared_ptr<Caller> caller_;
  OnLoss on_loss_;
  std::recursive_mutex mutex_;
  std::map<Code, std::string> said_;
  std::string log_;  // of the last call
};

}  // namespace

Code code_of(const Reply& reply) {
  switch (reply.kind) {
    case Reply::Kind::Done: return cuda::kSuccess;
    case Reply::Kind::Refused: return reply.code;
    case Reply::Kind::Unsupported: return cuda::kNotSupported;
    case Reply::Kind::GlueError: return cuda::kGlueRaised;
    case Reply::Kind::Error: break;
  }
  return cuda::kRaised;
}

std::unique_ptr<cuda::Binding> remote_binding(std::shared_ptr<Caller> caller, OnLoss on_loss) {
  return std::make_unique<RemoteBinding>(std::move(caller), on_loss);
}

}  // namespace lockstep::bindings
