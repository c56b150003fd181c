// The first page: what is new, missing and fixed.

function verdict() {
  let [sign, tone] = ["✓", "good"];
  if (overview.standing.count > 0) [sign, tone] = ["=", "plain"];
  if (overview.status !== 0) [sign, tone] = ["?", "gap"];
  if (overview.fresh.count > 0) [sign, tone] = ["✗", "bad"];
  const always = ["pass", "unsupported", "skipped", "missing"];
  const states = overview.states.map((name, state) => {
    const count = overview.counts[state];
    const { tone } = KINDS[KIND_OF[state]];
    return (count > 0 || always.includes(name)) &&
      link("cases", { show: name }, h(count > 0 && tone !== "plain" ? `b.${tone}` : "b", number(count)), name);
  });
  return [
    h(`div.verdict.${tone}`, h("span", sign), h("div", h("h1", overview.headline), h("p.soft", overview.extent))),
    h("div.counts", states, h("div", h("b", number(overview.judged)), "values judged"),
      h("div", { title: "The dialect leaves these undefined" }, h("b", number(overview.allowed)), "allowed"),
      h("div", { title: "Lockstep could not tell what is right" }, h("b", number(overview.unjudged)), "not judged")),
  ];
}

function changesBeside(group) {
  return h("aside", h("h4", "Changed since the baseline"),
    group.changes.length === 0 && h("p.soft", "No version or setting of these targets."),
    h("ul", group.changes.map(([text, count]) => h("li", h("code", text),
      count < group.targets && h("span.soft", ` on ${count} of ${group.targets} targets`)))));
}

function example(place, isOpen) {
  const line = ["Such as ", caseLink(place.id, place.target), " on ", abridged("code", place.target)];
  if (!FAILING.has(place.state)) return h("p.soft", line);
  const box = h("details", { open: isOpen }, h("summary", line));
  const draw = () => box.open && box.children.length === 1 && box.append(later(() => failureOf(place.run, place.id)));
  box.addEventListener("toggle", draw);
  draw();
  return box;
}

function groupCard(group, tone, show, isOpen) {
  const operations = group.operations.map(([name]) => h("code", name));
  if (group.operationCount > operations.length) operations.push(`${group.operationCount - operations.length} more`);
  return h(`article.card.${tone}`,
    h("div.split",
      h("div", h("h3", group.summary ? h("code", group.label) : group.label), group.summary && h("p", group.summary),
        h("p.soft", link("cases", { reason: group.reason, show }, group.reach), ", in ", between(operations, ", ")),
        group.blame && h("p", h("b", group.blame))),
      overview.hasBaseline && show !== "older" && changesBeside(group)),
    example(group.places[0], isOpen));
}

function groupSection(title, section, tone, show, opensFirst = false) {
  const { groups, groupCount, count } = section;
  return count > 0 && h("section", h("h2", title, h("small", `${counted(count, "case")} in ${counted(groupCount, "group")}`)),
    growing(groups.length, 8, "group", (most) => [
      groups.slice(0, most).map((group, n) => groupCard(group, tone, show, opensFirst && n === 0)),
      most >= groups.length && groupCount > groups.length &&
        h("p", link("cases", { show }, `The cases of all ${number(groupCount)} groups`))]));
}

function gapSection(gaps, count) {
  return count > 0 && h("section", h("h2", "Missing runs", h("small", number(count))),
    growing(gaps.length, 12, "run", (most) => table(["", "What", "Why"],
      gaps.slice(0, most).map(([what, why]) => [badge(STATE.missing), h("code", what), why]))),
    count > gaps.length && h("p", link("targets", {}, `All ${number(count)}`)));
}

function suspectSection(suspects, count) {
  const row = ({ card, device, host, count: cases, siblings, places: [place] }) => [
    h("code", card), device, host, link("cases", { card, show: "suspect" }, number(cases)), number(siblings),
    caseLink(place.id, place.target)];
  return count > 0 && h("section",
    h("h2", "Suspect cards", h("small", "Each fails what its siblings pass with the same software")),
    growing(suspects.length, 12, "card", (most) =>
      table(["Card", "Device", "Machine", " Cases", " Siblings", "Such as"], suspects.slice(0, most).map(row))),
    count > suspects.length && h("p", link("targets", {}, `All ${number(count)}`)));
}

function acceptSection(command) {
  return command && h("section", h("h2", "Accepting losses", h("small", "Each stays until it comes back, or is accepted")),
    h("div.card", copyable(command)));
}

function acceptedSection(accepted, count) {
  return count > 0 && h("section", h("h2", "Accepted losses", h("small", number(count))),
    growing(accepted.length, 12, "acceptance", (most) => table(["Of", "What", "Accepted on"],
      accepted.slice(0, most).map(([name, what, signature]) => [abridged("code", name), what, signature]))));
}

// On a bad night the later sections are far down.
function contentsOf(sections) {
  const jump = (section) => h("button", { click: () => section.scrollIntoView() }, section.querySelector("h2").firstChild.data);
  return sections.length > 3 && h("p.contents", sections.map(jump));
}

function overviewView() {
  const { hasBaseline, changes, paces, paceCount, flaggedCount } = overview;
  const sections = [
    groupSection(hasBaseline ? "New failures" : "Failures", overview.fresh, "bad", hasBaseline ? "new" : "failing", true),
    gapSection(overview.gaps, overview.gapCount),
    groupSection("Missing cases", overview.lost, "gap", "missing"),
    groupSection("Cases that cover less", overview.reduced, "gap", "reduced"),
    suspectSection(overview.suspects, overview.suspectCount),
    acceptSection(overview.acceptCommand),
    acceptedSection(overview.accepted, overview.acceptedCount),
    groupSection("Fixed", overview.fixed, "good", "mended"),
    changes.length > 0 && h("section", h("h2", "Changed since the baseline"),
      table(["Change", " Targets"], changes.map(([text, count]) => [h("code", text), number(count)]))),
    paceCount > 0 && h("section",
      h("h2", "Benchmarks", h("small", link("benchmarks", {}, `${number(flaggedCount)} of ${number(paceCount)} flagged`))),
      paces.length > 0 && paceTable(paces)),
    groupSection("Failing in the baseline too", overview.standing, "plain", "older"),
  ].filter(Boolean);
  return [verdict(), contentsOf(sections), sections];
}
