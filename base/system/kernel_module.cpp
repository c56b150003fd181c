#include "base/system/kernel_module.hpp"

#include <algorithm>
#include <vector>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep {

std::string kernel_module_version() {
  for (const char* file : {"/proc/driver/nvidia/version", "/sys/module/nvidia/version"}) {
    try {
      return module_version_in(read_file(file));
    } catch (const Error&) {
      continue;  // A container may show only one of them.
    }
  }
  return "";
}

std::string module_version_in(std::string_view text) {
  const std::vector<std::string> words = split(first_line(text), ' ');
  const auto version = std::ranges::find_if(words, is_dotted_number);
  return version == words.end() ? "" : *version;
}

bool is_dotted_number(std::string_view word) {
  return word.find('.') != std::string_view::npos && is_made_of(word, "0123456789.");
}

}  // namespace lockstep
