#include "base/system/build_id.hpp"

#include <link.h>

#include <algorithm>
#include <cstring>
#include <span>

namespace lockstep {
namespace {

std::string_view build_id_of(const dl_phdr_info& object) {
  for (const Elf64_Phdr& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    const std::string_view notes(reinterpret_cast<const char*>(object.dlpi_addr + segment.p_vaddr),
                                 segment.p_memsz);
    const auto aligned = [step = std::max<std::size_t>(segment.p_align, 4)](std::size_t at) {
      return (at + step - 1) / step * step;
    };
    Elf64_Nhdr note{};
    for (std::size_t at = 0; at + sizeof note <= notes.size();) {
      std::memcpy(&note, &notes[at], sizeof note);
      const std::size_t contents = aligned(at + sizeof note + note.n_namesz);
      if (note.n_type == NT_GNU_BUILD_ID) return notes.substr(contents, note.n_descsz);
      at = aligned(contents + note.n_descsz);
    }
  }
  return "";
}

}  // namespace

std::string build_ids(const std::vector<std::string_view>& libraries) {
  std::vector<dl_phdr_info> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* all) {
        static_cast<std::vector<dl_phdr_info>*>(all)->push_back(*object);
        return 0;
      },
      &objects);
  std::string ids;
  for (const dl_phdr_info& object : objects) {
    const auto names_it = [&](std::string_view library) {
      return std::string_view(object.dlpi_name).find(library) != std::string_view::npos;
    };
    if (&object != objects.data() && std::ranges::none_of(libraries, names_it))
      continue;  // The program comes first.
    if (build_id_of(object).empty()) return "";
    ids += build_id_of(object);
  }
  return ids;
}

}  // namespace lockstep
