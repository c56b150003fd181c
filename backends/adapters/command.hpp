#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lockstep::adapters {

enum class Role : std::uint8_t { Backend, Binding };

// How to start an adapter.
struct Command {
  std::string given;  // as --backend or --binding had it
  std::vector<std::string> words;
  std::string card;   // the UUID of the one that it is to use; empty for the CPU
  std::string cache;  // a folder that it may keep things in, or empty
  Role role = Role::Backend;
  std::string libcuda;  // as --libcuda had it
  std::string trace;    // an existing file for what it depends on, or empty
};

std::vector<std::string> shipped_names(Role role = Role::Backend);

// `given` is a shipped name or a command line, which is split as a shell would but never expanded. `python`
// runs the shipped ones, and a first word that ends in .py. Throws an Error.
Command command_for(const std::string& given, const std::string& python, Role role = Role::Backend);

bool is_shipped(const Command& command);

// The interpreter that Lockstep put before its words, or empty.
std::string python_of(const Command& command);

// As it was given, but with each word that names a file as an absolute path.
std::string with_absolute_paths(const Command& command);

}  // namespace lockstep::adapters
