// Every result: as a matrix of operations against targets, and as a list.

// As values_of in site.cpp packs them, above the state.
const FLAG = { new: 16, mended: 32, suspect: 64, disputed: 128, reduced: 256 };
const stateOf = (packed) => packed % 16;

async function loadFarm() {
  const farm = await load("matrix");
  if (!farm.operations) {
    const names = farm.ids.map((id) => id.split("/", 2).join("/"));
    farm.operations = [...new Set(names)].sort();
    const numbers = new Map(farm.operations.map((name, n) => [name, n]));
    farm.operationOf = Int32Array.from(names, (name) => numbers.get(name));
  }
  return farm;
}

// Visits each stretch of ids that have one result on one target.
function walk(targets, visit) {
  for (const target of targets) {
    const { cases } = target;
    let at = 0;
    const value = () => ({ packed: cases[at + 2], state: stateOf(cases[at + 2]), reason: cases[at + 3], run: cases[at + 4] });
    for (; at < cases.length; at += 5) visit(target, cases[at], cases[at + 1], value);
  }
}

const settingOf = (target, name) => target.settings.find(([key]) => key === name)?.[1] ?? "";
const settingsOf = (target) => target.settings.map(([name, value]) => `${name}: ${value}`).join("; ");
const deviceOf = (target) => target.device === "none" ? "no device" : target.device;
const backendOf = (target) => [target.backend, target.binding, target.math].filter(Boolean).join(" ");
const archOf = ({ arch, reach }) => new Map([["native", arch], ["none", "did not start"]]).get(reach) ?? `${arch} (${reach})`;
const describe = (target) => [backendOf(target), deviceOf(target), archOf(target)].join(", ");

// The ways to make columns, each with the lines of a target's heading.
const COLUMNS = new Map([
  ["", ["Backend, device and capability", (target) => [backendOf(target), deviceOf(target), archOf(target)]]],
  ["backend", ["Backend", (target) => [backendOf(target)]]],
  ["device", ["Device", (target) => [deviceOf(target)]]],
  ["arch", ["Compute capability", (target) => [target.arch]]],
  ["card", ["Card", (target) => [settingOf(target, "machine"), deviceOf(target), target.card]]],
  ["target", ["Target", (target) => [target.name]]],
]);
const columnOf = (target, by = "") => (COLUMNS.get(by) ?? COLUMNS.get(""))[1](target).join("\n");

const isFailing = (packed) => FAILING.has(stateOf(packed));
const SHOWS = new Map([
  ["", ["Everything", () => true]],
  ["failing", ["Failures", isFailing]],
  ["new", ["New failures", (packed) => packed & FLAG.new]],
  ["older", ["Older failures", (packed) => overview.hasBaseline && isFailing(packed) && !(packed & FLAG.new)]],
  ["mended", ["Fixed since the baseline", (packed) => packed & FLAG.mended]],
  ["suspect", ["On suspect cards", (packed) => packed & FLAG.suspect]],
  ["reduced", ["Covering less than before", (packed) => packed & FLAG.reduced]],
  ["gaps", ["Not run", (packed) => stateOf(packed) >= STATE.unsupported]],
  ...overview.states.map((name, state) => [name, [`Status: ${name}`, (packed) => stateOf(packed) === state]]),
]);

function choicesOf(farm) {
  const values = (field) => anyOf(farm.targets.map((target) => target[field]));
  return [["show", "Show", [...SHOWS].map(([value, [text]]) => [value, text])],
    ["backend", "Backend", values("backend")], ["device", "Device", values("device")],
    ["arch", "Compute capability", values("arch")]];
}

function selection(farm, query) {
  const matches = searcher(query.q);
  const fits = (target) => ["backend", "device", "arch", "card", "name"].every((key) => !query[key] || target[key] === query[key]);
  return {
    targets: farm.targets.filter((target) => fits(target) && (!query.column || columnOf(target, query.by) === query.column)),
    wanted: farm.ids.map((id, n) => matches(id) && (!query.operation || farm.operations[farm.operationOf[n]] === query.operation)),
    shows: (SHOWS.get(query.show ?? "") ?? SHOWS.get(""))[1],
  };
}

// A cell has a count for each kind, and then that of the new failures.
const CELL = KINDS.length + 1;
const troubleIn = (cell) => cell[CELL - 1] * 2 ** 40 + cell[0] * 2 ** 20 + cell[1];

function tabulate(farm, query) {
  const { targets, wanted, shows } = selection(farm, query);
  const columns = new Map();
  const shown = new Set();
  for (const target of targets) {
    const key = columnOf(target, query.by);
    if (!columns.has(key)) columns.set(key, { key, counts: new Uint32Array(CELL * farm.operations.length), gaps: 0 });
    const { counts } = columns.get(key);
    columns.get(key).gaps += target.hasGap;
    walk([target], (_, first, count, value) => {
      const { packed, state } = value();
      const isShown = shows(packed);
      // A pass that covers less must not wash its cell in green.
      const kind = KIND_OF[packed & FLAG.reduced && !isFailing(packed) ? STATE.missing : state];
      let last = -1;
      for (let id = first; id < first + count; ++id) {
        if (!wanted[id]) continue;
        const row = farm.operationOf[id];
        ++counts[row * CELL + kind];
        if (packed & FLAG.new) ++counts[row * CELL + CELL - 1];
        if (isShown && row !== last) shown.add(last = row);
      }
    });
  }
  const rows = [...shown].map((row) => ({ row, trouble: 0 }));
  for (const column of columns.values()) {
    column.cell = (row) => column.counts.subarray(row * CELL, (row + 1) * CELL);
    column.trouble = 0;
    for (const one of rows) {
      const trouble = troubleIn(column.cell(one.row));
      one.trouble += trouble;
      column.trouble += trouble;
    }
  }
  return { rows: rows.sort((a, b) => b.trouble - a.trouble || a.row - b.row).map(({ row }) => row),
    columns: [...columns.values()].sort((a, b) => b.trouble - a.trouble) };
}

function matrixCell(cell, query) {
  const present = KINDS.map((kind, n) => ({ ...kind, count: cell[n] })).filter(({ count }) => count > 0);
  if (present.length === 0) return h("td");
  const fresh = cell[CELL - 1];
  const news = fresh > 0 && (fresh === cell[0] ? " new" : ` (${number(fresh)} new)`);
  // Only passes alone are washed in green.
  const wash = present[0].tone === "good" && present.length > 1 ? "td" : `td.${present[0].tone}`;
  return h(wash, h("a", { href: address("cases", query), title: present.map(({ name, count }) => `${count} ${name}`).join(", ") },
    present.map(({ sign, tone, count }) => h(`span.${tone}`, `${sign} ${number(count)}`, tone === "bad" && news))));
}

function matrixOf(farm, query) {
  const { rows, columns } = tabulate(farm, query);
  if (rows.length === 0) return h("p.card", "No case matches.");
  const heading = ({ key, gaps }) => h("th", { scope: "col" }, key.split("\n").map((line) => abridged("div", line)),
    gaps > 0 && h("span.badge.gap", "? incomplete"));
  return growing(columns.length, 16, "column", (across) => growing(rows.length, 300, "operation", (down) =>
    h("div.scroll", h("table.matrix", h("thead", h("tr", h("th", h("div", "Operation")), columns.slice(0, across).map(heading))),
      h("tbody", rows.slice(0, down).map((row) => {
        const operation = farm.operations[row];
        return h("tr", h("th", { scope: "row" }, h("code", operation)), columns.slice(0, across).map((column) =>
          matrixCell(column.cell(row), { ...query, operation, column: column.key })));
      }))))));
}

const lacking = () => overview.gapCount > 0 &&
  h("p", h("span.badge.gap", "?"), " ", link("targets", {}, `${counted(overview.gapCount, "run")} missing`),
    ": cases that no report names are not counted here.");

async function matrixView(query) {
  const farm = await loadFarm();
  const by = ["by", "Columns", [...COLUMNS].map(([value, [text]]) => [value, text])];
  return [h("h1", "Operations against targets"), lacking(),
    filtered("matrix", query, "div_floor, or float/*/f32", [...choicesOf(farm), by], (now) => [
      h("p.legend", h("span", "Cases, the worst rows and columns first:"),
        KINDS.map(({ name, sign, tone }) => h(`span.${tone}`, h("b", sign), ` ${name}`))),
      matrixOf(farm, now)])];
}

function badges({ state, packed }) {
  const notes = [[FLAG.new, "bad", "new"], [FLAG.mended, "good", "failed in the baseline"],
    [FLAG.suspect, "gap", "suspect card"], [FLAG.disputed, "gap", "passed in another run"],
    [FLAG.reduced, "gap", "covers less"]];
  return between([badge(state),
    ...notes.filter(([flag]) => packed & flag).map(([, tone, text]) => h(`span.badge.${tone}`, text))], " ");
}

function caseTable(farm, total, first) {
  return growing(total, 100, "case", (most) => table(["Status", "Case", "Target", "Cause or reason"], first(most).map((one) =>
    [badges(one), caseLink(farm.ids[one.id], one.target.name), abridged("code", one.target.name), farm.labels[one.reason]])));
}

function casesOf(farm, query) {
  const { targets, wanted, shows } = selection(farm, query);
  // A list for each kind, after one for the new failures, and each of at most `most`.
  const collect = (most) => {
    const lists = Array.from({ length: CELL }, () => []);
    let total = 0;
    walk(targets, (target, first, count, value) => {
      const one = value();
      if (!shows(one.packed) || (query.reason && farm.labels[one.reason] !== farm.labels[query.reason])) return;
      const list = lists[one.packed & FLAG.new ? 0 : KIND_OF[one.state] + 1];
      for (let id = first; id < first + count; ++id) {
        if (!wanted[id]) continue;
        ++total;
        if (list.length < most) list.push({ target, id, ...one });
      }
    });
    return { total, found: lists.flat().slice(0, most) };
  };
  const { total } = collect(0);
  return total === 0 ? h("p.card", "No case matches.")
    : [h("p.soft", `${counted(total, "case")}, the worst first`), caseTable(farm, total, (most) => collect(most).found)];
}

async function casesView(query) {
  const farm = await loadFarm();
  const narrowed = [query.operation, query.column?.replaceAll("\n", " "), query.card, query.name, farm.labels[query.reason]]
    .filter(Boolean).map((text) => h("code", text));
  return [h("h1", "Cases"), lacking(),
    narrowed.length > 0 && h("p", "Only ", between(narrowed, "; "), ". ", link("cases", {}, "Show all")),
    filtered("cases", query, "div_floor, or float/*/f32", choicesOf(farm), (now) => casesOf(farm, now))];
}
