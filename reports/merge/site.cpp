#include "reports/merge/site.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include <fmt/format.h>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/letters.hpp"
#include "base/text.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/snapshot.hpp"
#include "reports/merge/wording.hpp"

namespace lockstep::merge {
namespace {

constexpr std::string_view kPage =
#include "page.html.inc"
    ;
constexpr std::string_view kStyle =
#include "style.css.inc"
    ;
constexpr std::string_view kCode =
#include "common.js.inc"
#include "failure.js.inc"
#include "matrix.js.inc"
#include "overview.js.inc"
#include "plot.js.inc"
#include "tables.js.inc"
    ;

// These bound the first page. The other views have everything.
constexpr std::size_t kMostGroups = 50;
constexpr std::size_t kMostRows = 200;
constexpr std::size_t kMostInAGroup = 6;

constexpr std::uint64_t kLargestPicture = 64U << 20U;

std::string line_json(std::string_view text) { return json_text(one_line(text)); }

void write_script(const fs::path& folder, const std::string& name, const std::string& json) {
  write_file(folder / (name + ".js"), fmt::format("loaded(\"{}\",{});\n", name, json));
}

// Empty unless it is a PNG inside the report's folder: a report must not get other files published.
std::string picture_at(const fs::path& folder, const std::string& path) {
  try {
    const fs::path file = fs::canonical(folder / path);
    if (!file.string().starts_with((fs::canonical(folder) / "").string()) || !fs::is_regular_file(file))
      return "";
    const std::string bytes = read_file(file, kLargestPicture);
    return bytes.starts_with("\x89PNG") ? bytes : "";
  } catch (const std::runtime_error&) {
    return "";  // The page says that it is missing.
  }
}

std::string counts_json(const Counts& counts) {
  return fmt::format(R"("counts":[{}],"judged":{},"allowed":{},"unjudged":{})", fmt::join(counts.cases, ","),
                     counts.judged, counts.allowed, counts.unjudged);
}

std::string tallies_json(const std::vector<Tallied>& all, std::size_t most) {
  return json_list(
      all, [](const Tallied& one) { return fmt::format("[{},{}]", line_json(one.text), one.count); }, most);
}

std::string places_json(const std::vector<Place>& places, const Findings& findings, std::size_t most) {
  const auto place_json = [&](const Place& place) {
    return fmt::format(R"({{"id":{},"target":{},"state":{},"run":{}}})", json_text(findings.id_of(place)),
                       json_text(shortened(place.target->facts.name, 400)), state_of(*place.entry),
                       place.entry->run);
  };
  return json_list(places, place_json, most);
}

std::string section_json(const Section& section, const Findings& findings) {
  const auto group_json = [&](const Group& group) {
    const Cause cause = group.cause != nullptr ? *group.cause : Cause();
    return fmt::format(
        R"({{"label":{},"reason":{},"summary":{},"count":{},"targets":{},"reach":{},"operations":{},)"
        R"("operationCount":{},"changes":{},"blame":{},"places":{}}})",
        line_json(group.label), group.places[0].entry->reason, line_json(cause.summary), group.places.size(),
        group.targets, json_text(reach_of(group)), tallies_json(group.operations, kMostInAGroup),
        group.operations.size(), tallies_json(group.changes, kMostInAGroup), json_text(group.blame),
        places_json(group.places, findings, 1));
  };
  return fmt::format(R"({{"count":{},"groupCount":{},"groups":{}}})", section.count, section.groups.size(),
                     json_list(section.groups, group_json, kMostGroups));
}

std::string gaps_json(const Night& night, std::size_t most) {
  const auto gap_json = [&](const Gap& gap) {
    return fmt::format("[{},{}]", line_json(gap.what), line_json(gap_text(gap, night)));
  };
  return json_list(night.gaps, gap_json, most);
}

std::string suspects_json(const Findings& findings, std::size_t most) {
  const auto suspect_json = [&](const Suspect& suspect) {
    const Target& target = *suspect.places[0].target;
    return fmt::format(R"({{"card":{},"device":{},"host":{},"count":{},"siblings":{},"places":{}}})",
                       line_json(target.facts.card), line_json(target.facts.device),
                       line_json(target.setting(kHost)), suspect.places.size(), suspect.siblings,
                       places_json(suspect.places, findings, 1));
  };
  return json_list(findings.suspects, suspect_json, most);
}

std::string accepted_json(const Findings& findings) {
  const auto one_json = [&](const Acceptance& one) {
    return fmt::format("[{},{},{}]", line_json(one.name), line_json(accepted_text(one, findings.names)),
                       line_json(one.signature));
  };
  return json_list(findings.night.accepted, one_json, kMostRows);
}

std::string benchmark_json(const BenchmarkChange& benchmark) {
  return fmt::format(R"([{},{},"{}",{:.4g},{:.4g},{:.4g},{:.4g},{},{}])", line_json(benchmark.name),
                     line_json(benchmark.target), name_of(benchmark.trend), benchmark.now.mean,
                     benchmark.before.mean, std::min(benchmark.change, 1e9), std::min(benchmark.noise, 1e9),
                     benchmark.now.count, line_json(benchmark.now.error));
}

// The first and the last, so that a report left over from another night shows.
std::string starts_json(const Night& night) {
  std::set<std::string> starts;
  for (const Run& run : night.runs) starts.insert(run.head.started);
  starts.erase("");
  return starts.empty() ? "[]"
                        : fmt::format("[{},{}]", line_json(*starts.begin()), line_json(*starts.rbegin()));
}

std::string overview_json(const Findings& findings) {
  const Night& night = findings.night;

  std::array<std::size_t, kMissing + 1> states{};
  std::iota(states.begin(), states.end(), 0);
  const auto flagged = std::ranges::count_if(
      findings.benchmarks, [](const BenchmarkChange& benchmark) { return benchmark.trend <= Trend::Faster; });
  return fmt::format(
      R"({{"headline":{},"extent":{},"status":{},"started":{},"hasBaseline":{},"states":{},{},"fresh":{},)"
      R"("lost":{},"fixed":{},"standing":{},"gapCount":{},"gaps":{},"suspectCount":{},"suspects":{},)"
      R"("changes":{},"paceCount":{},"flaggedCount":{},"paces":{},"reduced":{},"acceptCommand":{},)"
      R"("acceptedCount":{},"accepted":{}}})",
      json_text(headline(findings)), json_text(extent(findings)), findings.exit_status(), starts_json(night),
      findings.has_baseline,
      json_list(states, [](std::size_t state) { return json_text(state_name(state)); }),
      counts_json(findings.counts), section_json(findings.fresh, findings),
      section_json(findings.lost, findings), section_json(findings.fixed, findings),
      section_json(findings.standing, findings), night.gaps.size(), gaps_json(night, kMostRows),
      findings.suspects.size(), suspects_json(findings, kMostGroups),
      tallies_json(findings.changes, kMostGroups), findings.benchmarks.size(), flagged,
      json_list(findings.benchmarks, benchmark_json,
                std::min(static_cast<std::size_t>(flagged), kMostGroups)),
      section_json(findings.reduced, findings), json_text(findings.accept_command), night.accepted.size(),
      accepted_json(findings));
}

// matrix.js takes this apart.
Values values_of(const Entry& entry) {
  const std::size_t flags = static_cast<std::size_t>(entry.change) + (entry.blame == Blame::Card ? 4 : 0) +
                            (entry.disputed ? 8 : 0) + (entry.presence == Presence::Reduced ? 16 : 0);
  const bool has_details = entry.failed() || entry.status == Status::Known;
  return {state_of(entry) + (16 * flags), entry.reason, has_details ? entry.run : 0};
}

std::string target_json(const Target& target, const Night& night) {
  const std::string runs = json_list(target.runs, [&](std::uint32_t number) {
    const Run& run = night.runs[number];
    return fmt::format(R"({{"number":{},"file":{},"host":{},"started":{}}})", number,
                       line_json(run.file.string()), line_json(run.head.host), line_json(run.head.started));
  });
  const bool has_gap = std::ranges::count(night.gaps, target.facts.name, &Gap::target) != 0;
  return fmt::format("\n{{{},{},\"hasGap\":{},\"changes\":{},\"runs\":{},\"cases\":{}}}", facts_json(target),
                     counts_json(target.counts), has_gap, json_list(target.changes, line_json), runs,
                     stretches_json(target, values_of));
}

}  // namespace

void write_failures(const fs::path& data_folder, const Failures& failures) {
  std::vector<std::string> pictures;
  for (const std::string& path : failures.pictures) {
    const std::string bytes = picture_at(failures.folder, path);
    if (bytes.empty()) continue;
    // Cards that fail alike share their pictures.
    const std::string copy = fmt::format("pictures/{}.png", digest(bytes));
    if (!fs::exists(data_folder / copy)) write_file(data_folder / copy, bytes);
    pictures.push_back(fmt::format("[{},{}]", json_text(path), json_text(copy)));
  }
  write_script(data_folder, fmt::format("run-{}", failures.run),
               fmt::format("{{\"host\":{},\"pictures\":[{}],\"cases\":[\n{}]}}", line_json(failures.host),
                           join(pictures, ","), fmt::join(failures.cases, ",\n")));
}

void write_tables(const fs::path& data_folder, const Findings& findings) {
  const Night& night = findings.night;
  write_script(data_folder, "matrix",
               fmt::format(R"({{"ids":{},"labels":{},"gaps":{},"suspects":{},"targets":{}}})",
                           json_list(findings.names.ids(), json_text), json_list(findings.labels, line_json),
                           gaps_json(night, SIZE_MAX), suspects_json(findings, SIZE_MAX),
                           json_list(night.targets,
                                     [&](const auto& named) { return target_json(named.second, night); })));
  write_script(data_folder, "benchmarks", json_list(findings.benchmarks, benchmark_json));
}

std::string first_page(const Findings& findings) {
  // The data goes in last, so that nothing in it is taken for a place to fill.
  std::string page = replace_all(std::string(kPage), "/*style*/", kStyle);
  page = replace_all(std::move(page), "/*code*/", kCode);
  page = replace_all(std::move(page), "<!--headline-->", xml_text(headline(findings)));
  return replace_all(std::move(page), "/*overview*/", overview_json(findings));
}

}  // namespace lockstep::merge
