#pragma once

#include <memory>
#include <utility>

#include "backends/bindings/binding.hpp"

namespace lockstep::cuda {

// Passes every verb on to another binding. A faulty binding overrides the verbs that it gets wrong.
class ForwardingBinding : public Binding {
 public:
  explicit ForwardingBinding(std::unique_ptr<Binding> inner) : inner_(std::move(inner)) {}

  std::string error_name(Code code) override { return inner_->error_name(code); }
  [[nodiscard]] std::string lack() const override { return inner_->lack(); }
  Code init() override { return inner_->init(); }
  Code driver_version(int& version) override { return inner_->driver_version(version); }
  Code device_count(int& count) override { return inner_->device_count(count); }
  Code device_name(int device, std::string& name) override { return inner_->device_name(device, name); }
  Code device_uuid(int device, std::array<std::uint8_t, 16>& uuid) override {
    return inner_->device_uuid(device, uuid);
  }
  Code attribute(int device, Attribute which, int& value) override {
    return inner_->attribute(device, which, value);
  }
  Code use_device(int device) override { return inner_->use_device(device); }
  Code allocate(std::uint64_t size, Handle& address) override { return inner_->allocate(size, address); }
  Code release(Handle address) override { return inner_->release(address); }
  Code upload(Handle address, std::span<const std::byte> from) override {
    return inner_->upload(address, from);
  }
  Code download(std::span<std::byte> to, Handle address) override { return inner_->download(to, address); }
  Code fill(Handle address, std::byte value, std::uint64_t size) override {
    return inner_->fill(address, value, size);
  }
  Code allocate_pinned(std::uint64_t size, Handle& address) override {
    return inner_->allocate_pinned(size, address);
  }
  Code release_pinned(Handle address) override { return inner_->release_pinned(address); }
  Code load_module(const std::string& image, Handle& module, std::string& log) override {
    return inner_->load_module(image, module, log);
  }
  Code unload_module(Handle module) override { return inner_->unload_module(module); }
  Code find_kernel(Handle module, const std::string& name, Handle& kernel) override {
    return inner_->find_kernel(module, name, kernel);
  }
  Code launch(Handle kernel, const Configuration& how, std::span<const KernelArgument> arguments) override {
    return inner_->launch(kernel, how, arguments);
  }
  Code synchronize() override { return inner_->synchronize(); }
  Code properties(int device, Properties& record) override { return inner_->properties(device, record); }
  Code device_memory(int device, std::uint64_t& size) override { return inner_->device_memory(device, size); }
  Code memory_info(std::uint64_t& free, std::uint64_t& total) override {
    return inner_->memory_info(free, total);
  }
  Code reset() override { return inner_->reset(); }
  Code create_context(int device, Handle& context) override {
    return inner_->create_context(device, context);
  }
  Code destroy_context(Handle context) override { return inner_->destroy_context(context); }
  Code push_context(Handle context) override { return inner_->push_context(context); }
  Code pop_context(Handle& context) override { return inner_->pop_context(context); }
  Code current_context(Handle& context) override { return inner_->current_context(context); }
  Code fill_words(Handle address, std::uint32_t value, unsigned width, std::uint64_t count) override {
    return inner_->fill_words(address, value, width, count);
  }
  Code copy(Handle to, Handle from, std::uint64_t size) override { return inner_->copy(to, from, size); }
  Code allocate_rows(Rows& rows) override { return inner_->allocate_rows(rows); }
  Code upload_rows(const Rows& rows, std::span<const std::byte> from, std::uint64_t host_pitch) override {
    return inner_->upload_rows(rows, from, host_pitch);
  }
  Code download_rows(std::span<std::byte> to, std::uint64_t host_pitch, const Rows& rows) override {
    return inner_->download_rows(to, host_pitch, rows);
  }
  Code fill_rows(const Rows& rows, std::byte value) override { return inner_->fill_rows(rows, value); }
  Code create_stream(Handle& stream) override { return inner_->create_stream(stream); }
  Code destroy_stream(Handle stream) override { return inner_->destroy_stream(stream); }
  Code synchronize_stream(Handle stream) override { return inner_->synchronize_stream(stream); }
  Code copy_async(Handle to, Handle from, std::uint64_t size, Handle stream) override {
    return inner_->copy_async(to, from, size, stream);
  }
  Code create_event(Handle& event) override { return inner_->create_event(event); }
  Code destroy_event(Handle event) override { return inner_->destroy_event(event); }
  Code record_event(Handle event, Handle stream) override { return inner_->record_event(event, stream); }
  Code wait_event(Handle event, Handle stream) override { return inner_->wait_event(event, stream); }
  Code query_event(Handle event) override { return inner_->query_event(event); }
  Code synchronize_event(Handle event) override { return inner_->synchronize_event(event); }
  Code elapsed(Handle start, Handle end, double& milliseconds) override {
    return inner_->elapsed(start, end, milliseconds);
  }
  Code create_array(const TextureLayout& layout, Handle& array) override {
    return inner_->create_array(layout, array);
  }
  Code upload_array(Handle array, const TextureLayout& layout, const std::byte* rows) override {
    return inner_->upload_array(array, layout, rows);
  }
  Code destroy_array(Handle array) override { return inner_->destroy_array(array); }
  Code download_array(std::byte* rows, Handle array, const TextureLayout& layout) override {
    return inner_->download_array(rows, array, layout);
  }
  Code find_level(Handle mipmap, unsigned level, Handle& array) override {
    return inner_->find_level(mipmap, level, array);
  }
  Code destroy_mipmap(Handle mipmap) override { return inner_->destroy_mipmap(mipmap); }
  Code create_surface(Handle array, Handle& surface) override {
    return inner_->create_surface(array, surface);
  }
  Code destroy_surface(Handle surface) override { return inner_->destroy_surface(surface); }
  Code create_texture(const TextureLayout& layout, Handle memory, Handle& texture) override {
    return inner_->create_texture(layout, memory, texture);
  }
  Code destroy_texture(Handle texture) override { return inner_->destroy_texture(texture); }
  [[nodiscard]] bool has_references() const override { return inner_->has_references(); }
  Code bind_reference(Handle module, const std::string& name, const TextureLayout& layout,
                      Handle memory) override {
    return inner_->bind_reference(module, name, layout, memory);
  }

 private:
  std::unique_ptr<Binding> inner_;
};

template <class Faulty>
std::unique_ptr<Binding> wrap(std::unique_ptr<Binding> inner) {
  return std::make_unique<Faulty>(std::move(inner));
}

}  // namespace lockstep::cuda
