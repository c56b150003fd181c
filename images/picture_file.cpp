#include "images/picture_file.hpp"

#include "base/error.hpp"
#include "images/formats.hpp"

namespace lockstep {
namespace {

Picture decode(std::string_view file) {
  if (file.empty()) throw Error("the file is empty");
  if (file.starts_with("BM")) return decode_bmp(file);
  if (file.starts_with("\x89PNG")) return decode_png(file);
  if (file.starts_with("\xff\xd8")) return decode_jpeg(file);
  throw Error("it is not a BMP, PNG or JPEG picture");
}

}  // namespace

Picture read_picture(const fs::path& path) {
  const std::string file = read_file(path, kMostPictureFileBytes);
  try {
    return decode(file);
  } catch (const Error& error) {
    throw Error("cannot read {}: {}", path.string(), error.what());
  }
}

bool is_png_with_alpha(const fs::path& path) {
  constexpr std::size_t kColourType = 25;  // in the header, which comes first
  constexpr char kHasAlpha = 4;
  const std::string file = read_file(path, kMostPictureFileBytes);
  return file.starts_with("\x89PNG") && file.size() > kColourType && (file[kColourType] & kHasAlpha) != 0;
}

void write_png(const fs::path& path, const Picture& picture) {
  std::string file;
  try {
    file = encode_png(picture);
  } catch (const Error& error) {
    throw Error("cannot write {}: {}", path.string(), error.what());
  }
  write_file(path, file);
}

}  // namespace lockstep
