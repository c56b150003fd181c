// libFuzzer's way into each of our parsers; LOCKSTEP_PARSER names one. Whatever the bytes, a parser must
// return or throw an Error of one line, and what it accepts must come back the same from its writer.
#include <zlib.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "abi/json.hpp"
#include "abi/rust.hpp"
#include "base/text.hpp"
#include "formats/arrays/npy.hpp"
#include "formats/arrays/npz.hpp"
#include "formats/arrays/printed_array.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_source.hpp"
#include "formats/cases/case_text.hpp"
#include "formats/dialects/dialect_file.hpp"
#include "formats/expectations/expectations.hpp"
#include "images/formats.hpp"
#include "images/jpeg.hpp"
#include "oracles/expressions/dialect.hpp"
#include "oracles/floats/format.hpp"
#include "oracles/judge/judge.hpp"
#include "oracles/programs/answer.hpp"
#include "oracles/values/value_text.hpp"
#include "program/statement.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

void require(bool holds, std::string_view promise) {
  if (holds) return;
  fmt::print(stderr, "broken promise: {}\n", promise);
  std::abort();
}

template <class Read>
std::invoke_result_t<Read> read_back(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    throw std::logic_error(fmt::format("what was written is refused: {}", error.what()));
  }
}

// So that no name in the input reaches the file system.
std::string same_npy_for_all(const std::string& /*name*/) { return npy_bytes(Type::I32, Column{1, 2, 3}); }

Expected answer_or_abort(const Trial& trial) {
  try {
    return answer(trial, {});
  } catch (const Error& error) {
    throw std::logic_error(fmt::format("the oracle refuses what was accepted: {}", error.what()));
  }
}

// The time is better spent on small cases.
void check_answered(const Trial& trial) {
  constexpr std::uint64_t kMostElements = 256;
  std::vector<TensorView> views = views_of_values(trial.program, trial.input_views, trial.buffer_count());
  views.insert(views.end(), trial.output_views.begin(), trial.output_views.end());
  if (trial.count() > kMostElements ||
      std::ranges::any_of(views, [](const TensorView& view) { return view.count() > kMostElements; }))
    return;
  const Expected expected = answer_or_abort(trial);
  for (std::size_t o = 0; o < trial.output_views.size(); ++o) {
    require(expected.outputs.at(o).right.size() ==
                trial.output_views[o].count() * trial.program.outputs[o].components.size(),
            "the oracle gives each value of each output");
  }
}

void check_written(const CaseFile& file) {
  check_answered(file.trial);
  const CaseFile back = read_back([&] { return case_files(file, "case").read_back(); });
  require(back.trial == file.trial && back.output == file.output, "the trial reads back");
  if (const std::string line = case_text(file.trial); !line.empty())
    require(case_text(read_back([&] { return parse_case_text(line); }).trial) == line,
            "its one line reads back");
  require(back.observed == file.observed && back.at == file.at, "the observed values read back");
  for (std::size_t i = 0; i < file.observed.size(); ++i)
    require(place_at(back.observed_places, i) == place_at(file.observed_places, i), "their digits read back");
  require(back.rounded_inputs() == file.rounded_inputs(), "the inputs' digits read back");
  require(back.title == file.title && back.source == file.source, "the texts read back");
}

void case_file(std::string_view text) { check_written(parse_case(text, {"f", same_npy_for_all})); }

// A line each for the expression, --observed, --at and every input.
void words(std::string_view text) {
  const std::vector<std::string> lines = split(text, '\n');
  if (lines.size() < 3) return;
  check_written(
      parse_case_words({lines[0], {lines.begin() + 3, lines.end()}, lines[1], lines[2]}, same_npy_for_all));
}

// A line for the type, which may be none.
void values(std::string_view text) {
  const std::string name = first_line(text);
  text.remove_prefix(name.size());
  const TypedColumn column = parse_printed_array(text, find_type(name));
  const Type type = column.type;
  require(element_count(column.shape) == column.values.size(), "the values fill their shape");
  for (const Bits bits : column.values) {
    require(bits <= mask_of(type), "a value fits its type");
    const Bits back = read_back([&] { return parse_value(type, to_decimal(type, bits)); });
    require(same_value(type, back, bits), "a value reads back");
  }
}

// It may declare inputs of its own, beside one of each type.
void expression(std::string_view text) {
  std::vector<Input> inputs;
  for (const std::string& name : type_names())
    inputs.push_back({name_of_input(inputs.size()), *find_type(name)});
  const Program program = parse_program(text, inputs);
  require(read_back([&] { return parse_program(to_text(program)); }) == program, "a program reads back");
  require(read_back([&] { return parse_program(body_text(program), program.inputs); }) == program,
          "its body reads back");
}

void npy(std::string_view bytes) {
  const TypedColumn column =
      parse_npy(bytes, bytes.ends_with('\xc0') ? std::optional(Type::BF16) : std::nullopt);
  const std::string written = npy_bytes(column.type, column.values);
  require(read_back([&] { return parse_npy(written, column.type); }).values == column.values,
          "an array reads back");
}

void npz(std::string_view bytes) {
  npy(npz_member(bytes, [](const std::vector<std::string>& names) { return names.back(); }));
}

void dialect(std::string_view text) { parse_dialect(text, "f"); }

void expectations(std::string_view text) {
  const std::string written = to_toml(parse_expectations(text, "f"));
  require(to_toml(read_back([&] { return parse_expectations(written, "f"); })) == written,
          "expectations read back");
}

// A header alone can ask for this many, which must stay within the fuzzer's memory.
constexpr std::uint64_t kMostFuzzedPixels = 1U << 22U;

void check_whole(const Picture& picture) {
  require(!picture.pixels.empty() && picture.pixels.size() == std::size_t{picture.width} * picture.height,
          "a picture has all of its pixels");
}

void jpeg(std::string_view bytes) {
  const Picture picture = decode_jpeg(bytes, kMostFuzzedPixels);
  check_whole(picture);
  require(jpeg_orientation(bytes) <= 8, "an orientation is one of eight");
  require(!first_beyond_decoders(bytes, picture), "a JPEG's own pixels are those of some decoder");
}

// The chunks' checksums are mended first, or no change would get past them.
void png(std::string_view bytes) {
  std::string file(bytes);
  for (std::size_t at = 8; at + 12 <= file.size();) {
    const auto* chunk = reinterpret_cast<const Bytef*>(&file[at]);
    std::size_t size = 0;
    for (std::size_t i = 0; i < 4; ++i) size = size << 8U | chunk[i];
    if (size > file.size() - at - 12) break;
    const uLong sum = crc32_z(0, chunk + 4, size + 4);
    at += size + 12;
    for (std::size_t i = 0; i < 4; ++i) file[at - 1 - i] = static_cast<char>(sum >> (8 * i));
  }
  check_whole(decode_png(file, kMostFuzzedPixels));
}

void rust(std::string_view text) {
  const abi::Target& target = abi::target_named("windows-x86");
  const std::vector<abi::Token> tokens = abi::tokenize(text, "f");
  abi::Outline outline;
  abi::read_rust({tokens, "f"}, "f", {target, {"on"}}, outline);
  abi::lay_out(outline, target);
}

void manifest(std::string_view text) {
  abi::lay_out(abi::parse_manifest(text, "f").outline, abi::targets()[0]);
}

using Parser = void (*)(std::string_view);

Parser chosen_parser() {
  const std::map<std::string, Parser> parsers{
      {"case", case_file},
      {"words", words},
      {"values", values},
      {"expression", expression},
      {"npy", npy},
      {"npz", npz},
      {"dialect", dialect},
      {"expectations", expectations},
      {"rust", rust},
      {"manifest", manifest},
      {"bmp", [](std::string_view bytes) { check_whole(decode_bmp(bytes, kMostFuzzedPixels)); }},
      {"jpeg", jpeg},
      {"png", png}};
  const auto found = parsers.find(environment("LOCKSTEP_PARSER"));
  require(found != parsers.end(), "LOCKSTEP_PARSER names a parser");
  return found->second;
}

}  // namespace
}  // namespace lockstep

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const lockstep::Parser kParser = lockstep::chosen_parser();
  try {
    kParser({reinterpret_cast<const char*>(data), size});
  } catch (const lockstep::Error& error) {
    lockstep::require(std::string_view(error.what()).find('\n') == std::string_view::npos,
                      "an error is one line");
  }
  return 0;
}
