#include "reports/merge/benchmarks.hpp"

#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "reports/merge/json_file.hpp"

namespace lockstep::merge {
namespace {

constexpr double kFewestRepetitions = 3;
constexpr double kDeviations = 3;
// Repetitions in one process agree better than two nights do.
constexpr double kLeastNoise = 0.05;

void pool(Measure& all, const Measure& more) {
  if (more.count == 0) return;
  const double count = all.count + more.count;
  const double distance = more.mean - all.mean;
  all.squares += more.squares + (distance * distance * all.count * more.count / count);
  all.mean += distance * more.count / count;
  all.count = count;
}

double rate_in(JsonValue row) {
  if (row["items_per_second"].is_null()) throw Error("a throughput is not a finite number");
  const double rate = row["items_per_second"].number();
  if (rate < 0 || rate > 1e30) throw Error("a throughput is {}", rate);
  return rate;
}

// A file has each repetition, or their mean and deviation, or both.
struct Rows {
  Measure repetitions;
  Measure aggregate;
  std::string error;

  void add(JsonValue row) {
    if (row.has("error_message")) error = first_line(row["error_message"].text());
    if (!row.has("items_per_second") || row.has("error_message")) return;
    const std::string kind = row.text_at("aggregate_name");
    if (kind.empty()) pool(repetitions, {.count = 1, .mean = rate_in(row)});
    if (kind == "mean") aggregate.mean = rate_in(row);
    if (kind != "stddev") return;
    aggregate.count = std::max(row["repetitions"].u32(), 1U);
    aggregate.squares = rate_in(row) * rate_in(row) * (aggregate.count - 1);
  }
};

double variance_of(const Measure& measure) { return measure.squares / (measure.count - 1); }

void judge(BenchmarkChange& benchmark) {
  const Measure& now = benchmark.now;
  const Measure& before = benchmark.before;
  if (now.mean == 0 && before.mean != 0) benchmark.trend = now.error.empty() ? Trend::Missing : Trend::Error;
  if (now.mean == 0 || before.mean == 0 || now.jobs != before.jobs) return;
  benchmark.change = (now.mean / before.mean) - 1;
  benchmark.trend = Trend::Unsure;
  if (std::min(now.count, before.count) < kFewestRepetitions) return;
  benchmark.noise =
      std::max(kLeastNoise, kDeviations * std::sqrt(variance_of(now) + variance_of(before)) / before.mean);
  benchmark.trend = benchmark.change < 0 ? Trend::Slower : Trend::Faster;
  if (std::abs(benchmark.change) <= benchmark.noise) benchmark.trend = Trend::Steady;
}

}  // namespace

void add_measures(Measures& measures, const fs::path& file) {
  const JsonFile json(file);
  const JsonValue document = json.root();
  const JsonValue context = document["context"];
  std::string target = context.text_at("target");
  // Only a card's name says which machine it is in.
  if (!any_glob_matches({"*-GPU-*", "*-MIG-*"}, target))
    target += (target.empty() ? "" : " on ") + context.text_at("host_name");
  std::map<std::string, Rows> benchmarks;
  for (const JsonValue row : document["benchmarks"].elements()) {
    const std::string name = row[row.has("run_name") ? "run_name" : "name"].text();
    benchmarks[replace_all(name, "/real_time", "")].add(row);
  }
  for (const auto& [name, rows] : benchmarks) {
    Measure& measure = measures[{target, name}];
    measure.jobs = context.text_at("jobs");
    if (!rows.error.empty()) measure.error = rows.error;
    pool(measure, rows.repetitions.count != 0 ? rows.repetitions : rows.aggregate);
  }
}

std::string name_of(Trend trend) {
  return std::array{"slower", "error", "faster", "missing", "within noise", "noise unknown", "not compared"}
      .at(static_cast<std::size_t>(trend));
}

std::vector<BenchmarkChange> compare_measures(const Measures& now, const Measures& before) {
  std::vector<BenchmarkChange> benchmarks;
  for (const auto& [key, measure] : now) {
    const auto earlier = before.find(key);
    benchmarks.push_back(
        {key.first, key.second, measure, earlier == before.end() ? Measure() : earlier->second});
  }
  for (const auto& [key, measure] : before) {
    if (!now.contains(key) && measure.mean != 0) benchmarks.push_back({key.first, key.second, {}, measure});
  }
  std::ranges::for_each(benchmarks, judge);
  std::ranges::sort(benchmarks, {}, [](const BenchmarkChange& benchmark) {
    return std::tuple<Trend, double, const std::string&, const std::string&>(
        benchmark.trend, -std::abs(benchmark.change), benchmark.name, benchmark.target);
  });
  return benchmarks;
}

}  // namespace lockstep::merge
