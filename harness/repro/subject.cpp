#include "harness/repro/subject.hpp"

#include <algorithm>
#include <fstream>
#include <utility>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "formats/cases/case_file.hpp"
#include "formats/cases/case_lanes.hpp"
#include "harness/repro/picture_report.hpp"
#include "harness/run/plan/catalogue.hpp"
#include "harness/run/plan/selection.hpp"
#include "images/picture_file.hpp"
#include "images/rearrange.hpp"
#include "oracles/floats/format.hpp"
#include "program/text.hpp"

namespace lockstep {
namespace {

constexpr std::size_t kLongestName = 80;

// As many as a round trip takes at once.
constexpr std::uint64_t kMostPixelsInACase = 1U << 18U;

std::string short_name(const std::string& name) {
  return name.empty() ? "case" : name.substr(0, kLongestName);
}

bool has_ending(const fs::path& path, std::initializer_list<std::string_view> endings) {
  return std::ranges::count(endings, lower_case(path.extension().string())) != 0;
}

bool is_named_as_picture(const fs::path& path) { return has_ending(path, {".bmp", ".png", ".jpg", ".jpeg"}); }

// A pipe can be read only once, so it is never sniffed.
bool is_picture(const fs::path& path) {
  std::string start(4, '\0');
  if (fs::is_regular_file(path)) std::ifstream(path, std::ios::binary).read(start.data(), 4);
  return is_named_as_picture(path) || start.starts_with("BM") || start == "\x89PNG" ||
         start.starts_with("\xff\xd8");
}

void add_file(ReproRequest& subject, CaseFile file, const std::string& name, const fs::path& scratch) {
  subject.files.push_back(file);
  file.title = kStandInTitle;
  file.source.clear();
  subject.paths.push_back(write_case_file(scratch / "given" / (name + ".toml"), file)[0]);
  subject.ids.push_back(
      fmt::format("regression/{}/{}/file", name, name_of(file.trial.program.outputs[0].type())));
}

ReproRequest of_case_file(const fs::path& path, const fs::path& scratch) {
  const CaseFile file = load_case_file(path);
  ReproRequest subject{short_name(name_in_ids(path)), file.title, file.source};
  add_file(subject, file, subject.name, scratch);
  return subject;
}

bool has_bytes(const Picture& picture) {
  const auto is_byte = [](std::uint16_t sample) { return sample % 257 == 0; };
  return std::ranges::all_of(picture.pixels,
                             [&](const Pixel& pixel) { return std::ranges::all_of(pixel, is_byte); });
}

// Red is lowest.
Column words_of(std::span<const Pixel> pixels, unsigned width) {
  Column words;
  for (const Pixel& pixel : pixels) {
    words.push_back(0);
    for (unsigned c = 0; c < 4; ++c) words.back() |= Bits{pixel.at(c)} >> (16 - width) << (width * c);
  }
  return words;
}

// The pixels that go in case files: all, or whole rows from the first that the reporter saw changed.
std::pair<std::uint64_t, std::uint64_t> band_of(const Picture& picture, std::uint64_t first_wrong) {
  const std::uint64_t all = picture.pixels.size();
  if (all <= kMostPixelsInACase) return {0, all};
  const std::uint64_t count = kMostPixelsInACase / picture.width * picture.width;
  return {std::min(first_wrong / picture.width * picture.width, all - count), count};
}

// Workers and the report get the file as it is, since its format says what may be held against it.
fs::path copy_of(const PictureFile& file, fs::path copy) {
  const std::string ending = file.path.extension();
  copy += '.' + (ending.empty() ? "img" : plain_name(ending.substr(1)));
  write_file(copy, file.bytes);
  return copy;
}

// Its pixels are loaded in lanes by each route, and put back.
void add_picture_files(ReproRequest& subject, PictureReport report, const fs::path& scratch) {
  const Picture& picture = report.picture;
  const unsigned width = has_bytes(picture) ? 8 : 16;
  const auto [first, count] = band_of(picture, report.first_wrong);
  const Program program = parse_program("pixel", {{"pixel", unsigned_type(width / 2)}});
  CaseFile file{.title = subject.title,
                .trial = dense_trial(program, {count},
                                     {words_of(std::span(picture.pixels).subspan(first, count), width)})};
  if (report.wrong) {
    file.observed = words_of(std::span(report.wrong->pixels).subspan(first, count), width);
    if (!report.has_alpha) subject.compared = low_bits(3 * width);
    if (count < picture.pixels.size())
      report.remarks.push_back(fmt::format("Its rows {} to {} are compared.", first / picture.width,
                                           ((first + count) / picture.width) - 1));
    if (picture.pixels.size() <= kMostWholePixels) subject.wrong_picture = std::move(report.wrong);
  }
  subject.remark = join(report.remarks, " ");
  for (const Route route : {Route::Global, Route::Vector, Route::Shared, Route::Texture}) {
    file.trial.program.inputs[0].route = route;
    add_file(subject, split_lanes({file, {4}}), fmt::format("{}-{}", subject.name, name_of(route)), scratch);
  }
}

// The suite's own cases for it follow its case files.
ReproRequest of_picture(const std::vector<std::string>& paths, const fs::path& scratch) {
  ReproRequest subject{.name = short_name(name_in_ids(paths[0])),
                       .title = fmt::format("The channels of {} do not come back as they were",
                                            fs::path(paths[0]).filename().string()),
                       .is_a_picture = true};
  std::vector<PictureFile> files;
  files.reserve(paths.size());
  for (const std::string& path : paths) files.push_back({path, read_file(path, kMostPictureFileBytes)});
  add_picture_files(subject, picture_report_of(files), scratch);
  subject.pictures = {copy_of(files[0], scratch / "given" / subject.name)};
  if (files.size() > 1) subject.wrong_file = copy_of(files[1], scratch / "given" / (subject.name + "-wrong"));
  const Catalogue catalogue(subject.pictures, subject.paths);
  subject.warnings = catalogue.remarks();
  std::ranges::move(select_cases(catalogue.cases(), {.filters = {"channels/*/rgba8888/*-picture-*"}}),
                    std::back_inserter(subject.ids));
  return subject;
}

ReproRequest of_id(const std::string& id, const Options& options, const fs::path& scratch) {
  const Catalogue catalogue(options.pictures);
  const std::vector<std::string> ids =
      select_cases(catalogue.cases(), {.filters = {id}, .tier = Tier::Nightly, .pictures = options.pictures});
  if (ids.size() != 1) throw Error("'{}' matches {} cases; name one, such as {}", id, ids.size(), ids[0]);
  if (ids[0].starts_with("regression/")) {
    for (const fs::directory_entry& file :
         fs::directory_iterator(installation_root() / "share/lockstep/fixtures/regressions")) {
      if (has_ending(file, {".toml"}) && name_in_ids(file) == split(ids[0], '/')[1])
        return of_case_file(file, scratch);
    }
  }
  return {.name = short_name(replace_all(ids[0], "/", "-")),
          .title = fmt::format("{} fails, with the seed {}", ids[0], options.seed),
          .ids = ids,
          .pictures = options.pictures,
          .warnings = catalogue.remarks()};
}

// The same case with only the bits that the reporter's format kept.
CaseFile masked(CaseFile file, Bits mask) {
  Expr& expr = file.trial.program.outputs[0].components[0];
  expr = call("and", {expr, file.trial.program.literal(expr.type, mask)});
  file.trial.inputs.emplace_back();
  file.trial.input_views.push_back(dense_view({}, file.trial.buffer_count()));
  for (Bits& value : file.observed) value &= mask;
  return file;
}

}  // namespace

bool ReproRequest::is_observed(const Column& values) const {
  if (!has_observed()) return false;
  const CaseFile& file = files[0];
  const Type type = file.observed_type();
  bool is_same = values.size() == file.observed.size();
  for (std::size_t i = 0; i < values.size() && is_same; ++i) {
    is_same = same_value(type, values[i] & compared, file.observed[i] & compared) ||
              file.observed_range(i).holds(values[i]);
  }
  return is_same;
}

bool ReproRequest::is_observed(const Picture& actual) const {
  const Bits mask = compared == ~Bits{0} ? compared : low_bits(24);
  return wrong_picture && std::ranges::equal(words_of(actual.pixels, 8), words_of(wrong_picture->pixels, 8),
                                             [&](Bits a, Bits b) { return ((a ^ b) & mask) == 0; });
}

ReproRequest subject_of(const std::vector<std::string>& words, const Options& options,
                        const fs::path& scratch) {
  if (words.empty()) throw Error("name a case file, a picture or a case's id");
  std::error_code ignored;
  const fs::path given = words[0];
  const bool is_file =
      fs::exists(given, ignored) || is_named_as_picture(given) || has_ending(given, {".toml"});
  if (fs::is_directory(given, ignored)) throw Error("{} is a folder; name a case file in it", words[0]);
  if (is_file && !options.pictures.empty()) throw Error("--picture goes with the id of a picture's case");
  if (words.size() > 2) throw Error("repro takes one report, and '{}' is one more", words[2]);
  if (is_file && is_picture(given)) return of_picture(words, scratch);
  if (words.size() > 1)
    throw Error("only a picture can be followed by its wrong output, and {} is none", words[0]);
  return is_file ? of_case_file(given, scratch) : of_id(words[0], options, scratch);
}

Explanation explain_report(const ReproRequest& subject, const Options& options) {
  if (!subject.has_observed()) return {};
  const Dialect dialect =
      load_dialect(chosen_file("dialects", options.dialect.empty() ? "cuda" : options.dialect));
  // Of a picture's, the last is read through a texture, which the most mistakes can befall.
  const CaseFile& file = subject.files.back();
  Explanation found = explain(file, dialect);
  if (found.diagnosis.causes.empty() && subject.compared != ~Bits{0})
    found = explain(masked(file, subject.compared), dialect);
  return found;
}

}  // namespace lockstep
