#include "engine/check/pictures.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "images/difference.hpp"
#include "images/picture_file.hpp"

namespace lockstep {

void write_pictures(const PicturePair& pictures, const fs::path& folder, CaseResult& result) {
  const auto& [expected, actual] = pictures;
  const auto save = [&](std::string_view name, const Picture& picture) {
    const std::string path =
        fmt::format("{}/{}/{}.png", kPicturesFolder, replace_all(result.id, "/", "."), name);
    write_png(folder / path, picture);
    result.pictures.push_back(path);
  };
  try {
    save("expected", expected);
    save("actual", actual);
    save("difference", difference(expected, actual));
  } catch (const Error& error) {
    // The finding matters more than its pictures.
    result.message += (result.message.empty() ? "" : "\n") + std::string(error.what());
  }
}

}  // namespace lockstep
