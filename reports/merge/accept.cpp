#include "reports/merge/accept.hpp"

#include <algorithm>
#include <ctime>

#include <fmt/chrono.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "reports/merge/escape.hpp"
#include "reports/merge/losses.hpp"
#include "reports/merge/out_folder.hpp"
#include "reports/merge/snapshot.hpp"
#include "reports/merge/wording.hpp"

namespace lockstep::merge {
namespace {

// A machine's name also selects the targets of its cards.
bool is_named(const std::string& glob, const std::string& name, const Night& night) {
  const auto target = night.targets.find(name);
  const bool has_card = target != night.targets.end() && !target->second.facts.card.empty();
  return glob_matches(glob, name) || (has_card && is_machine(target->second.setting(kHost), glob));
}

std::set<std::string> chosen_names(const AcceptRequest& request, const Night& night) {
  const std::set<std::string> all = names_of_losses(night);
  if (all.empty()) throw Error("{} shows no loss to accept", request.site.string());
  std::set<std::string> chosen;
  for (const std::string& glob : request.names) {
    const auto fits = [&](const std::string& name) { return is_named(glob, name, night); };
    if (std::ranges::none_of(all, fits))
      throw Error("no loss is named '{}'; the nearest is '{}'", glob,
                  one_line(nearest(glob, {all.begin(), all.end()})));
    std::ranges::copy_if(all, std::inserter(chosen, chosen.end()), fits);
  }
  return chosen;
}

Acceptance of_cases(const Target& target, const char* kind, const AcceptRequest& request,
                    const Names& names) {
  Acceptance acceptance{.name = target.facts.name, .kind = kind};
  const bool is_suspicion = acceptance.kind == kSuspect;
  for (const Entry& entry : target.entries) {
    if ((is_suspicion ? entry.blame == Blame::Card : entry.has_shrunk()) &&
        (request.cases.empty() || any_glob_matches(request.cases, names.ids()[entry.id])))
      acceptance.cases.push_back({entry.id, entry.coverage});
  }
  return acceptance;
}

std::vector<Acceptance> acceptances_for(const AcceptRequest& request, const Night& night,
                                        const Names& names) {
  std::vector<Acceptance> all;
  for (const std::string& name : chosen_names(request, night)) {
    for (const Gap& gap : night.gaps) {
      if (gap.name() == name && request.cases.empty()) all.push_back({name, gap.kind, gap.why});
    }
    for (const char* kind : {kLostCases, kSuspect}) {
      if (!night.targets.contains(name)) break;
      if (Acceptance one = of_cases(night.targets.at(name), kind, request, names); !one.cases.empty())
        all.push_back(std::move(one));
    }
  }
  return all;
}

void require_cases(const std::string& glob, const std::vector<Acceptance>& all, const Names& names) {
  for (const Acceptance& acceptance : all) {
    for (const AcceptedCase& one : acceptance.cases) {
      if (glob_matches(glob, names.ids()[one.id])) return;
    }
  }
  throw Error("no case that is lost there matches '{}'", glob);
}

std::string signature(const std::string& why) {
  const std::string user = environment("USER");
  return fmt::format("{:%F}{}{}{}{}", fmt::gmtime(std::time(nullptr)), user.empty() ? "" : ", by ", user,
                     why.empty() ? "" : ": ", why);
}

// Among the runs, unless they have been merged again since.
bool has_same_copy(const Night& night, const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(night.copy, ignored) && read_file(night.copy) == read_file(file);
}

}  // namespace

std::string accept_losses(const AcceptRequest& request) {
  std::error_code ignored;
  const fs::path file =
      fs::is_regular_file(request.site, ignored) ? request.site : request.site / kSnapshotFile;
  if (!fs::exists(file, ignored))
    throw Error("there is no {}; name the --out of a report, or the site of a farm's night", file.string());
  const HeldFolder held(fs::absolute(file).parent_path());
  Names names;
  Night night = read_snapshot(file, names);
  const std::optional<Night> earlier = read_earlier_night(file, names);
  std::vector<Acceptance> fresh = acceptances_for(request, night, names);
  for (const std::string& glob : request.cases) require_cases(glob, fresh, names);
  std::string text;
  for (Acceptance& one : fresh) {
    one.signature = signature(request.why);
    text += fmt::format("accepted: {}: {}\n", one_line(one.name), one_line(accepted_text(one, names)));
    if (std::ranges::count(night.accepted, one) == 0) night.accepted.push_back(std::move(one));
  }
  const std::string snapshot = snapshot_of(night, names, earlier ? &*earlier : nullptr);
  if (has_same_copy(night, file)) write_file(night.copy, snapshot);
  write_file(file, snapshot);
  return text + "The next report shows this, whether of the same night or with this one as its baseline.\n";
}

}  // namespace lockstep::merge
