#include "formats/arrays/npz.hpp"

#include <algorithm>
#include <memory>

#include <zip.h>

#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kEnding = ".npy";

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

Archive opened(std::string_view bytes) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t* source = zip_source_buffer_create(bytes.data(), bytes.size(), 0, &error);
  Archive archive(source == nullptr ? nullptr : zip_open_from_source(source, ZIP_RDONLY, &error),
                  zip_discard);
  const std::string cause = zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive) return archive;
  zip_source_free(source);
  throw Error("it is no archive as numpy.savez writes them: {}", cause);
}

}  // namespace

std::string npz_member(std::string_view bytes,
                       const std::function<std::string(const std::vector<std::string>& names)>& choose) {
  const Archive archive = opened(bytes);
  std::vector<std::string> names;
  for (zip_int64_t n = 0; n < zip_get_num_entries(archive.get(), 0); ++n) {
    const char* name = zip_get_name(archive.get(), n, 0);
    if (const std::string_view whole = name == nullptr ? "" : name; whole.ends_with(kEnding))
      names.emplace_back(whole.substr(0, whole.size() - kEnding.size()));
  }
  if (names.empty()) throw Error("the archive holds no .npy file");
  const std::string name = choose(names);
  if (std::ranges::count(names, name) == 0)
    throw Error("it has no array '{}', only {}; name one after a colon", shortened(name),
                replace_all(printable(join(names, ", ")), "\n", " "));
  if (std::ranges::count(names, name) > 1) throw Error("it has several arrays named '{}'", shortened(name));

  const auto unreadable = [&](const char* cause) {
    return Error("cannot read its '{}': {}", shortened(name), cause);
  };
  const std::string path = name + std::string(kEnding);
  zip_stat_t facts;
  if (zip_stat(archive.get(), path.c_str(), 0, &facts) != 0) throw unreadable(zip_strerror(archive.get()));
  if (facts.size > kLargestNpy)
    throw Error("its '{}' is larger than the limit of {} bytes", shortened(name), kLargestNpy);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive.get(), path.c_str(), 0),
                                                                zip_fclose);
  if (!file) throw unreadable(zip_strerror(archive.get()));
  std::string member(facts.size, '\0');
  char more = 0;
  // The checksum is compared only on reading past the end.
  if (zip_fread(file.get(), member.data(), member.size()) != std::ssize(member) ||
      zip_fread(file.get(), &more, 1) != 0)
    throw unreadable("it is damaged");
  return member;
}

}  // namespace lockstep
