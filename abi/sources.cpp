#include "abi/sources.hpp"

#include <iconv.h>

#include <algorithm>

#include "abi/audit.hpp"
#include "abi/c_source.hpp"
#include "abi/json.hpp"
#include "abi/names.hpp"
#include "abi/rust.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"

namespace lockstep::abi {
namespace {

constexpr std::uint64_t kLargestSource = 16U << 20U;

std::string from_utf16(std::string bytes, const std::string& file) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t left = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) != -1) {
    iconv(converter, &from, &left, &to, &room);
    iconv_close(converter);
  }
  if (left != 0) throw Error("{} starts as UTF-16, but cannot be read as that", file);
  text.resize(text.size() - room);
  return text;
}

Toolkit toolkit_of(const fs::path& folder, const std::string& target) {
  const Headers& headers = library_headers(folder, target_named(target));
  return {release_of(headers.version), folder, {headers.apis.begin(), headers.apis.end()}};
}

template <class Thing>
void append(std::vector<Thing>& to, std::vector<Thing>& more) {
  std::ranges::move(more, std::back_inserter(to));
}

// A claim's sources, with all the work done that is the same for every target.
class Binding {
 public:
  explicit Binding(const Claim& claim) : claim_(claim) {
    for (const Source& source : claim.sources) {
      const std::string ending = lower_case(fs::path(source.file).extension().string());
      if (ending == ".rs") {
        rust_.emplace_back(source.file, tokenize(source.text, source.file));
        literals_in_rust_.read(source.text);
      } else if (ending == ".json") {
        manifests_.push_back(parse_manifest(source.text, source.file));
      } else if (std::ranges::count(split(".c .h .cc .cpp .cxx .hh .hpp .hxx .cu .cuh", ' '), ending) != 0) {
        c_.push_back(&source);
      } else {
        throw Error("{} is not C or C++ (.h, .c, .hpp, .cpp), Rust (.rs) or a manifest (.json)", source.file);
      }
    }
  }

  [[nodiscard]] std::vector<std::string> targets() const {
    std::vector<std::string> names;
    for (const Target& target : abi::targets()) {
      const auto is_for_it = [&](const Manifest& one) { return is_for(one, target); };
      if (((!c_.empty() || !rust_.empty()) && is_asked(target)) || std::ranges::any_of(manifests_, is_for_it))
        names.emplace_back(target.name);
    }
    if (names.empty()) throw Error("the manifest claims none of the targets that --target names");
    return names;
  }

  // Those that were asked for, and the one that is named after the toolkit unless another release's was.
  [[nodiscard]] std::vector<std::string> features(int version) const {
    std::set<std::string> known;
    for (const auto& [file, tokens] : rust_) known.merge(features_in(Cursor(tokens, file)));
    std::vector<std::string> chosen = claim_.features;
    for (const std::string& name : chosen) {
      if (known.empty()) throw Error("--feature {} was given, but no Rust file has features", name);
      if (!known.contains(name))
        throw Error("{}", unknown_name("feature", name, {known.begin(), known.end()}));
    }
    const std::string own = fmt::format("cuda-{}", version);
    const auto is_a_release = [](const std::string& name) { return glob_matches("cuda-?????", name); };
    if (std::ranges::any_of(chosen, is_a_release) || std::ranges::none_of(known, is_a_release)) return chosen;
    if (!known.contains(own))
      throw Error(
          "the binding has no feature {} for this toolkit; name one with --feature, or give --toolkit", own);
    chosen.push_back(own);
    return chosen;
  }

  [[nodiscard]] Declarations on(const Target& target, const std::vector<std::string>& features,
                                const fs::path& headers) const {
    Declarations all{.literals = literals_in_rust_};
    const auto add = [&](Declarations more) {
      append(all.functions, more.functions);
      append(all.types, more.types);
      append(all.constants, more.constants);
      append(all.unread, more.unread);
      all.literals.merge(more.literals);
    };
    for (const Manifest& manifest : manifests_) {
      if (is_for(manifest, target)) add(lay_out(manifest.outline, target));
    }
    if (!is_asked(target)) return all;

    const Configuration configuration{
        target, {features.begin(), features.end()}, {claim_.defines.begin(), claim_.defines.end()}};
    Outline crate;
    for (std::size_t n = 0; n < rust_.size(); ++n)
      read_rust(Cursor(rust_[n].second, rust_[n].first), std::to_string(n), configuration, crate);
    add(lay_out(crate, target));

    std::vector<std::string> arguments;
    for (const std::string& define : claim_.defines) arguments.push_back("-D" + define);
    for (const std::string& folder : claim_.include_folders)
      arguments.insert(arguments.end(), {"-I", folder});
    for (const Source* source : c_)
      add(read_c({source->file, source->text, headers, arguments}, target, Owner::Binding));
    return all;
  }

 private:
  [[nodiscard]] bool is_asked(const Target& target) const {
    return std::ranges::count(claim_.targets.empty() ? usual_targets() : claim_.targets, target.name) != 0;
  }

  [[nodiscard]] bool is_for(const Manifest& manifest, const Target& target) const {
    if (manifest.targets.empty()) return is_asked(target);
    return std::ranges::count(manifest.targets, target.name) != 0 &&
           (claim_.targets.empty() || is_asked(target));
  }

  const Claim& claim_;
  std::vector<const Source*> c_;
  std::vector<std::pair<std::string_view, std::vector<Token>>> rust_;
  Literals literals_in_rust_;
  std::vector<Manifest> manifests_;
};

}  // namespace

Source read_source(const std::string& file) {
  std::string text = read_file(file, kLargestSource);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) text = from_utf16(std::move(text), file);
  if (constexpr std::string_view kMark = "\xef\xbb\xbf"; text.starts_with(kMark)) text.erase(0, kMark.size());
  if (text.find('\0') != std::string::npos) throw Error("{} is not text", file);
  return {file, std::move(text)};
}

std::vector<std::string> usual_targets() { return {"linux-x86_64", "linux-aarch64", "windows-x86_64"}; }

AuditReport audit_binding(const Claim& claim, const fs::path& headers) {
  const Binding binding(claim);
  AuditReport account{.targets = binding.targets()};
  account.toolkit = toolkit_of(headers, account.targets[0]);
  account.features = binding.features(library_headers(headers, target_named(account.targets[0])).version);
  for (const std::string& name : account.targets) {
    const Target& target = target_named(name);
    try {
      audit(binding.on(target, account.features, headers), claim.lookup, library_headers(headers, target),
            target, account.findings);
    } catch (const ConventionError& error) {
      account.findings.add(
          {Remark::Weight::Complaint, "convention", "the source does not compile", error.what()}, name);
      account.findings.add(
          {Remark::Weight::Unchecked, "unchecked", "all else", "the source does not compile"}, name);
    }
  }
  return account;
}

AuditReport compare_toolkits(const fs::path& older, const fs::path& newer,
                             const std::vector<std::string>& targets) {
  AuditReport account{toolkit_of(newer, targets.at(0)), toolkit_of(older, targets[0]), targets};
  for (const std::string& name : targets) {
    const Target& target = target_named(name);
    find_changes(library_headers(older, target), library_headers(newer, target), target, account.findings);
  }
  return account;
}

}  // namespace lockstep::abi
