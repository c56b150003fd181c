// The views of targets and of benchmarks.

function targetRow(target) {
  const counts = KINDS.map((_, kind) => target.counts.reduce((sum, count, state) => sum + (KIND_OF[state] === kind ? count : 0), 0));
  const about = h("details", h("summary", [settingOf(target, "machine"), describe(target)].filter(Boolean).join(": ")),
    h("p", settingsOf(target)), target.changes.map((text) => h("p", "Changed: ", h("code", text))),
    target.runs.map(({ file, host, started }) => h("p.soft", h("code", file), ` from ${host}, ${started}`)));
  const cell = ({ name, tone }, n) => counts[n] === 0 ? h("span.soft", "0") : link("cases", { name: target.name, show: name },
    ["bad", "gap"].includes(tone) ? h(`span.badge.${tone}`, number(counts[n])) : number(counts[n]));
  return [[abridged("code", target.name), target.hasGap && [" ", h("span.badge.gap", "? incomplete")], about],
    ...KINDS.map(cell), number(target.judged), number(target.allowed), number(target.unjudged)];
}

async function targetsView(query) {
  const farm = await loadFarm();
  const failures = (target) => [...FAILING].reduce((sum, state) => sum + target.counts[state], 0);
  const sorted = [...farm.targets].sort((a, b) => b.hasGap - a.hasGap || failures(b) - failures(a));
  const headings = ["Target", ...KINDS.map(({ name }) => ` ${name}`), " values judged", " allowed", " not judged"];
  return [h("h1", "Targets"),
    filtered("targets", query, "A machine, a card or a version", choicesOf(farm).slice(1), (now) => {
      const matches = searcher(now.q);
      const chosen = new Set(selection(farm, now).targets);
      const targets = sorted.filter((target) =>
        chosen.has(target) && matches(`${target.name} ${describe(target)} ${settingsOf(target)}`));
      return growing(targets.length, 100, "target", (most) => table(headings, targets.slice(0, most).map(targetRow)));
    }),
    gapSection(farm.gaps, farm.gaps.length), suspectSection(farm.suspects, farm.suspects.length)];
}

function paceTable(paces) {
  const looks = new Map([["slower", "▼ bad"], ["error", "✗ bad"], ["faster", "▲ good"], ["missing", "? gap"]]);
  const rate = (value) => value > 0 &&
    value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }).replace("B", "G");
  const percent = (fraction) => `${(fraction * 100).toFixed(1)}%`;
  return table(["Verdict", "Benchmark", "Target", " Items a second", " Baseline", " Change", " Noise", " Repetitions"],
    paces.map(([name, target, trend, now, before, change, noise, repetitions, error]) => {
      const [sign, tone] = (looks.get(trend) ?? " plain").split(" ");
      return [h(`span.badge.${tone}`, `${sign} ${trend}`), [h("code", name), error && h("p.soft", error)], abridged("code", target),
        rate(now), rate(before), (change !== 0 || noise > 0) && (change > 0 ? "+" : "") + percent(change),
        noise > 0 && `±${percent(noise)}`, repetitions];
    }));
}

async function benchmarksView(query) {
  const paces = await load("benchmarks");
  if (paces.length === 0) {
    return [h("h1", "Benchmarks"), h("p.card", "These runs have none. To add some: ",
      h("code", "lockstep-bench --benchmark_filter=REGEX --benchmark_repetitions=5 --benchmark_out=DIR/benchmarks.json"))];
  }
  return [h("h1", "Benchmarks"),
    h("p.soft", "A change is flagged beyond its noise: three standard deviations, and at least 5%. ",
      "That takes three repetitions on each side."),
    filtered("benchmarks", query, "A benchmark or a target", [["trend", "Verdict", anyOf(paces.map((pace) => pace[2]))]], (now) => {
      const matches = searcher(now.q);
      const found = paces.filter(([name, target, trend]) => (!now.trend || trend === now.trend) && matches(`${name} ${target}`));
      return growing(found.length, 200, "benchmark", (most) => paceTable(found.slice(0, most)));
    })];
}
