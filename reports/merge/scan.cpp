#include "reports/merge/scan.hpp"

#include <rapidjson/encodedstream.h>
#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <optional>

#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/json.hpp"

namespace lockstep::merge {
namespace {

constexpr std::uint64_t kLargestFile = 256U << 20U;
constexpr int kDeepest = 32;
constexpr std::size_t kLongestId = 1024;
constexpr std::size_t kLongestHeadline = 200;

// How many arrays and objects are open.
constexpr int kInReport = 1;
constexpr int kInCases = 2;
constexpr int kInCase = 3;

std::string without_mark(const std::string& text) {
  rapidjson::MemoryStream bytes(text.data(), text.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> in(bytes);
  rapidjson::StringBuffer out;
  while (in.Peek() != 0) {
    if (!rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(in, out))
      throw Error("it is not text");
  }
  return {out.GetString(), out.GetSize()};
}

// `whole`, with `other` in the place of its `part`.
std::string replaced(std::string_view whole, std::string_view part, std::string_view other) {
  const auto start = static_cast<std::size_t>(part.data() - whole.data());
  return std::string(whole.substr(0, start)).append(other).append(whole.substr(start + part.size()));
}

// NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these
class Scanner : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Scanner> {
 public:
  explicit Scanner(const rapidjson::StringStream& stream) : stream_(stream) {}

  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (depth_ == kInReport || is_in_case()) key_.assign(text, size);
    return true;
  }

  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (!is_in_case()) return Default();
    const std::string_view value(text, size);
    if (is_at("id")) now_.id = value;
    if (is_at("status")) status_ = status_named(value.substr(0, 48));
    if (is_at("message")) now_.headline = shortened(value.substr(0, value.find('\n')), kLongestHeadline);
    return true;
  }

  bool Bool(bool value) {
    if (is_in_case() && is_at("lacks")) now_.lacks = value;
    if (is_in_case() && is_at("seeded")) now_.seeded = value;
    return Default();
  }

  bool Uint(unsigned value) { return Uint64(value); }

  bool Uint64(std::uint64_t value) {
    if (!is_in_case()) return Default();
    if (is_at("judged")) judged_ = value;
    if (is_at("judged_on_fixed_inputs")) now_.judged_on_fixed_inputs = value;
    if (is_at("allowed")) allowed_ = value;
    if (is_at("unjudged")) scanned.unjudged += value;
    if (is_at("mismatched")) mismatched_ = value;
    return Double(static_cast<double>(value));
  }

  bool Double(double value) {
    if (is_in_case() && is_at("seconds") && value >= 0 && value < 1e9)
      now_.seconds = static_cast<float>(value);
    return Default();
  }

  [[nodiscard]] bool Default() const {
    if (in_cases_ && depth_ == kInCases) throw Error("one of its cases is no object");
    return true;
  }

  bool StartObject() {
    if (in_cases_ && depth_ == kInCases) case_start_ = stream_.src_ - 1;
    if (is_in_case()) field_start_ = stream_.src_ - 1;
    return descend();
  }

  bool EndObject(rapidjson::SizeType members) {
    --depth_;
    if (is_in_case() && is_at("plot")) now_.plot = {field_start_, stream_.src_};
    if (is_in_case() && is_at("wrong")) now_.wrong = {field_start_, stream_.src_};
    if (is_in_case() && is_at("errors")) now_.has_errors = members != 0;
    if (in_cases_ && depth_ == kInCases) end_case();
    return true;
  }

  bool StartArray() {
    if (depth_ != kInReport || !is_at("cases")) return Default() && descend();
    if (cases_start_ != nullptr) throw Error("it has two lists of cases");
    cases_start_ = stream_.src_ - 1;
    in_cases_ = true;
    return descend();
  }

  bool EndArray(rapidjson::SizeType /*elements*/) {
    if (--depth_ == kInReport && std::exchange(in_cases_, false)) cases = {cases_start_, stream_.src_};
    return true;
  }
  // NOLINTEND(readability-identifier-naming)

  Scanned scanned;
  std::string_view cases;  // their whole list

 private:
  [[nodiscard]] bool is_in_case() const { return in_cases_ && depth_ == kInCase; }
  [[nodiscard]] bool is_at(std::string_view key) const { return key_ == key; }

  bool descend() {
    if (++depth_ > kDeepest) throw Error("it is nested more than {} deep", kDeepest);
    return true;
  }

  void end_case() {
    if (now_.id.empty() || !status_ || !judged_ || !allowed_ || !mismatched_)
      throw Error("case number {} lacks its id, its status or a count", scanned.cases.size() + 1);
    if (now_.id.size() > kLongestId) throw Error("an id is longer than {} bytes", kLongestId);
    if (status_ == Status::Pass && (judged_ == 0U || mismatched_ != 0U))
      throw Error("{} is a pass with {} values judged and {} wrong", now_.id, *judged_, *mismatched_);
    if (mismatched_ != 0U && !is_failure(*status_) && status_ != Status::Known)
      throw Error("{} is {}, with {} wrong values", now_.id, name_of(*status_), *mismatched_);
    now_.status = *status_;
    now_.judged = *judged_;
    now_.text = {case_start_, stream_.src_};
    scanned.cases.push_back(std::exchange(now_, {}));
    scanned.judged += *judged_;
    scanned.allowed += *allowed_;
    status_.reset();
    judged_ = allowed_ = mismatched_ = std::nullopt;
  }

  const rapidjson::StringStream& stream_;
  int depth_ = 0;
  bool in_cases_ = false;
  std::string key_;
  const char* cases_start_ = nullptr;
  const char* case_start_ = nullptr;
  const char* field_start_ = nullptr;
  ScannedCase now_;
  std::optional<Status> status_;
  std::optional<std::uint64_t> judged_;
  std::optional<std::uint64_t> allowed_;
  std::optional<std::uint64_t> mismatched_;
};

}  // namespace

std::string read_json_text(const fs::path& file) {
  // Opening a pipe would wait for ever.
  if (std::error_code ignored; !fs::is_regular_file(file, ignored)) throw Error("it is not a file");
  std::string text = read_file(file, kLargestFile);
  if (!text.empty() && !is_ascii(text[0])) text = without_mark(text);
  if (trimmed(text).empty()) throw Error("it is empty");
  // A machine that loses power can leave these, and the parser would take the first for the end.
  if (text.find('\0') != std::string::npos) throw Error("it holds zero bytes");
  return text;
}

void refuse_syntax(std::string_view text, std::size_t offset, std::string_view why) {
  if (offset >= text.size()) throw Error("it is cut short after {} bytes", text.size());
  throw Error("line {} is not JSON: {}", std::ranges::count(text.substr(0, offset), '\n') + 1, why);
}

CaseResult ScannedCase::in_full() const {
  return plot.empty() ? parse_case_result(text) : parse_case_result(replaced(text, plot, "null"));
}

Scanned scan_report(const std::string& text) {
  rapidjson::StringStream stream(text.c_str());
  Scanner scanner(stream);
  if (const auto result = rapidjson::Reader().Parse(stream, scanner); result.IsError())
    refuse_syntax(text, result.Offset(), rapidjson::GetParseError_En(result.Code()));
  if (scanner.scanned.cases.empty()) throw Error("it has no cases");
  scanner.scanned.head = parse_report(replaced(text, scanner.cases, "[]"), "it");
  if (scanner.scanned.head.target.backend.empty()) throw Error("it names no backend");
  return std::move(scanner.scanned);
}

}  // namespace lockstep::merge
