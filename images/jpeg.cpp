// stb forgives too much: it reads zeros where a scan runs out, and returns blocks that it never decoded. So
// a file is decoded twice, the second time with poison after its coded data and in stb's memory. The pixels
// of a whole file depend on neither.

#include "base/error.hpp"
#include "images/formats.hpp"
#include "images/levels.hpp"
#include "images/picture_file.hpp"
#include "images/stb.hpp"

namespace lockstep {
namespace {

constexpr std::uint8_t kPoison = 0x95;

// A marker is 0xff and one of these.
constexpr unsigned kBaselineFrame = 0xc0;
constexpr unsigned kProgressiveFrame = 0xc2;
constexpr unsigned kHuffmanTables = 0xc4;
constexpr unsigned kLastFrameKind = 0xcf;
constexpr unsigned kFirstRestart = 0xd0;
constexpr unsigned kLastRestart = 0xd7;
constexpr unsigned kEndOfImage = 0xd9;
constexpr unsigned kStartOfScan = 0xda;

unsigned byte_at(std::string_view file, std::size_t offset) {
  return static_cast<std::uint8_t>(bytes_at(file, offset, 1).front());
}

unsigned word_at(std::string_view file, std::size_t offset) {
  return (byte_at(file, offset) << 8U) | byte_at(file, offset + 1);
}

// stb 2.27 writes past the end of a table that has too many codes.
void check_huffman_tables(std::string_view tables) {
  constexpr std::size_t kLongestCode = 16;
  for (std::size_t at = 0; at < tables.size();) {
    std::size_t codes = 0;
    for (std::size_t length = 1; length <= kLongestCode; ++length) codes += byte_at(tables, at + length);
    if (codes > 256) throw Error("a Huffman table has {} codes", codes);
    at += 1 + kLongestCode + codes;
  }
}

// Where the next marker starts. In coded data, 0xff followed by zero stands for itself.
std::size_t next_marker(std::string_view file, std::size_t at) {
  while (byte_at(file, at) != 0xff || byte_at(file, at + 1) == 0) ++at;
  return at;
}

struct Outline {
  Picture blank;
  std::string poisoned;  // the file, with one more byte after each stretch of coded data
};

Outline read_outline(std::string_view file) {
  Outline outline;
  std::size_t copied = 0;
  std::size_t at = 2;
  unsigned scans = 0;
  for (unsigned marker = 0; marker != kEndOfImage;) {
    at = next_marker(file, at);
    if (marker == kStartOfScan || (marker >= kFirstRestart && marker <= kLastRestart)) {
      outline.poisoned.append(file, copied, at - copied).push_back(static_cast<char>(kPoison));
      copied = at;
    }
    while (byte_at(file, at) == 0xff) ++at;
    marker = byte_at(file, at++);
    if (marker >= kFirstRestart && marker <= kEndOfImage) continue;  // These have no segment.

    const std::size_t length = word_at(file, at);
    if (length < 2) throw Error("a JPEG segment has a length of {}", length);
    const std::string_view segment = bytes_at(file, at + 2, length - 2);
    at += length;
    if (marker == kHuffmanTables) {
      check_huffman_tables(segment);
    } else if (marker >= kBaselineFrame && marker <= kProgressiveFrame) {
      if (!outline.blank.pixels.empty()) throw Error("the JPEG has more than one frame");
      outline.blank = blank_picture(word_at(segment, 3), word_at(segment, 1));
    } else if (marker == kStartOfScan && ++scans > kMostJpegScans) {
      throw Error("the JPEG has more than {} scans", kMostJpegScans);
    } else if (marker > kProgressiveFrame && marker <= kLastFrameKind) {
      throw Error("lossless, hierarchical and arithmetic-coded JPEG are not supported");
    }
  }
  if (outline.blank.pixels.empty() || copied == 0) throw Error("the JPEG holds no picture");
  outline.poisoned.append(file, copied, at - copied);
  return outline;
}

}  // namespace

Picture decode_jpeg(std::string_view file) {
  auto [picture, poisoned] = read_outline(file);
  const std::vector<std::uint8_t> samples = stb_decode_jpeg(file, 0);
  if (samples.size() != 4 * picture.pixels.size() || samples != stb_decode_jpeg(poisoned, kPoison)) {
    throw Error("the JPEG is damaged: its data does not cover the picture");
  }
  for (std::size_t i = 0; i < picture.pixels.size(); ++i) {
    picture.pixels[i] = pixel_from_bytes(samples[4 * i], samples[(4 * i) + 1], samples[(4 * i) + 2]);
  }
  return std::move(picture);
}

}  // namespace lockstep
