#include "harness/run/plan/scope.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/text.hpp"

namespace lockstep {
namespace {

bool matches(const Globs& globs, const std::string& text) {
  return globs.empty() || any_glob_matches(globs, text);
}

// 2.11.0+cu130 gives 2, 11 and 0.
std::vector<std::uint64_t> numbers_in(const std::string& version) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& part : split(version, '.'))
    numbers.push_back(std::strtoull(part.c_str(), nullptr, 10));
  return numbers;
}

bool has_version(const std::string& wanted, const Report& report) {
  const std::string own = backend_version(report);
  if (wanted.starts_with(">=")) return numbers_in(own) >= numbers_in(wanted.substr(2));
  return glob_matches(wanted, own) || std::ranges::any_of(report.versions, [&](const NamedVersion& one) {
           return wanted.starts_with(one.name + ' ') && glob_matches(wanted, one.name + ' ' + one.version);
         });
}

}  // namespace

std::string backend_version(const Report& report) {
  const auto own = std::ranges::find(report.versions, report.target.backend, &NamedVersion::name);
  return own == report.versions.end() ? "" : own->version;
}

std::string platform_of(const Report& report) {
  std::vector<std::string> parts;
  for (const auto& [name, version] : report.versions) {
    if (!any_glob_matches({"lockstep", "driver", "kernel module", "runtime", "python"}, name))
      parts.push_back(fmt::format("{} {}", name, version));
  }
  parts.insert(parts.end(), {report.target.arch, report.target.code, report.target.math});
  std::erase(parts, "");
  return join(parts, ", ");
}

void keep_what_holds(Expectations& expectations, bool is_shipped, const Report& report) {
  std::erase_if(expectations.known,
                [&](const KnownFailure& entry) { return !holds_for(entry.scope, report); });
  const auto has_this_arch = [&](const std::string& platform) {
    return std::ranges::count(split(platform, ','), ' ' + report.target.arch) != 0;
  };
  if ((is_shipped && std::ranges::none_of(expectations.recorded_on, has_this_arch)) ||
      (expectations.unsupported && !holds_for(expectations.unsupported->scope, report)))
    expectations.unsupported.reset();
}

std::vector<std::size_t> limited_rules_for(const Dialect& dialect, const Report& report) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < dialect.limited.size(); ++place) {
    const DialectRule& rule = dialect.limited[place];
    if (holds_for({.versions = rule.versions, .archs = rule.archs}, report)) places.push_back(place);
  }
  return places;
}

Origin origin_of(const Expectations& expectations, bool is_shipped, const Report& report) {
  if (!is_shipped) return Origin::User;
  return std::ranges::count(expectations.recorded_on, platform_of(report)) != 0
             ? Origin::ShippedForThisPlatform
             : Origin::ShippedForAnother;
}

bool holds_for(const Scope& scope, const Report& report) {
  const TargetFacts& target = report.target;
  return matches(scope.backends, target.backend) && matches(scope.archs, target.arch) &&
         matches(scope.bindings, target.binding) &&
         matches(scope.math, target.math.empty() ? "default" : target.math) &&
         (matches(scope.devices, target.device) || matches(scope.devices, target.gpu ? "gpu" : "cpu")) &&
         (scope.versions.empty() || std::ranges::any_of(scope.versions, [&](const std::string& one) {
            return has_version(one, report);
          }));
}

}  // namespace lockstep
