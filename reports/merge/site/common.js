// What every view uses. A report's text reaches the page only through `h`, as a text node or an attribute.

const overview = JSON.parse(document.getElementById("overview").textContent);
const STATE = Object.fromEntries(overview.states.map((name, number) => [name, number]));
const FAILING = new Set(["fail", "fixed", "flaky", "crash", "timeout"].map((name) => STATE[name]));

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

// h("p.soft", {title: "…"}, children…). The attributes may be left out, and empty children are.
function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  return fill(element, rest[0]?.constructor === Object ? rest.shift() : {}, rest);
}

const number = (value) => value.toLocaleString("en-US");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const between = (parts, separator) => parts.map((part, n) => [n > 0 && separator, part]);
const address = (view, query = {}) => `#${view}?${new URLSearchParams(query)}`;
const link = (view, query, ...children) => h("a", { href: address(view, query) }, children);
// A card's UUID by its first eight digits, as people read it. The whole is in the tooltip.
const abridged = (tag, text) => h(tag, { title: text }, text.replace(/(?<=(GPU|MIG)-[0-9a-f]{8})-[0-9a-f-]{27}/, "…"));
const caseLink = (id, target) => link("case", { id, target }, h("code", id));

// In the order of their need for a look.
const KINDS = [
  { name: "failing", sign: "✗", tone: "bad" },
  { name: "missing", sign: "?", tone: "gap" },
  { name: "known", sign: "K", tone: "plain" },
  { name: "pass", sign: "✓", tone: "good" },
  { name: "compiled", sign: "C", tone: "plain" },
  { name: "unsupported", sign: "U", tone: "plain" },
  { name: "skipped", sign: "S", tone: "plain" },
];
const KIND_OF = overview.states.map((name, state) =>
  FAILING.has(state) ? 0 : KINDS.findIndex((kind) => kind.name === name));

function badge(state) {
  const { sign, tone } = KINDS[KIND_OF[state]];
  return h(`span.badge.${tone}`, `${sign} ${overview.states[state]}`);
}

// A heading that starts with a space is of a column of numbers.
function table(headings, rows) {
  const cell = (tag, n, content) => h(headings[n].startsWith(" ") ? `${tag}.number` : tag, content);
  return h("div.scroll", h("table",
    h("thead", h("tr", headings.map((text, n) => cell("th", n, text.trim())))),
    h("tbody", rows.map((row) => h("tr", row.map((content, n) => cell("td", n, content)))))));
}

function copyable(command) {
  const text = h("pre", command);
  const click = async ({ target }) => {
    getSelection().selectAllChildren(text);
    try {
      await navigator.clipboard.writeText(command);
      target.textContent = "Copied";
    } catch {
      target.textContent = "Selected";
    }
  };
  return h("div.command", text, h("button", { click }, "Copy"));
}

// `draw(most)` with ever more, since a farm has more rows than a browser likes.
function growing(total, step, noun, draw) {
  const box = h("div");
  const show = (most) => box.replaceChildren(h("div", draw(most), most < total && h("p.soft",
    `${number(most)} of ${counted(total, noun)} shown. `, h("button", { click: () => show(most * 4) }, "Show more"))));
  show(step);
  return box;
}

const scripts = new Map();
const arrived = new Map();

// Each script of data calls this.
function loaded(name, data) {
  arrived.set(name, data);
}

function load(name) {
  if (!scripts.has(name)) {
    const src = `site-data/${name}.js`;
    scripts.set(name, new Promise((resolve, reject) => {
      const done = () => arrived.has(name) ? resolve(arrived.get(name))
        : reject(new Error(`${src} is missing or damaged. Keep that folder beside this page.`));
      document.head.append(h("script", { src, load: done, error: done }));
    }));
  }
  return scripts.get(name);
}

// A box that gets what `make` gives, or else says why not.
function later(make) {
  const box = h("div", { "aria-busy": true }, h("p.soft", "Loading…"));
  (async () => make())()
    .catch((error) => h("p.card.gap", { role: "alert" }, `This cannot be shown: ${error.message}`))
    .then((content) => {
      box.replaceChildren(h("div", content));
      box.removeAttribute("aria-busy");
    });
  return box;
}

// A search box and lists of choices, above what `draw` makes of them. The address keeps their values.
function filtered(view, query, hint, choices, draw) {
  const results = h("div");
  const redraw = () => results.replaceChildren(h("div", draw(query)));
  const input = ({ target }) => {
    if (target.value) query[target.name] = target.value;
    else delete query[target.name];
    history.replaceState(null, "", address(view, query));
    redraw();
  };
  redraw();
  return [h("form", { input, submit: (event) => event.preventDefault() },
    h("label", "Search", h("input", { type: "search", name: "q", placeholder: hint, value: query.q ?? "" })),
    choices.map(([name, title, options]) => h("label", title, h("select", { name }, options.map(([value, text]) =>
      h("option", { value, selected: value === (query[name] ?? "") }, text)))))), results];
}

const anyOf = (values) => [["", "All"], ...[...new Set(values)].filter(Boolean)
  .sort((a, b) => a.localeCompare(b, "en", { numeric: true })).map((value) => [value, value])];

// Each word must be in the text, and * stands for anything.
function searcher(search = "") {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean).map((word) => word.split("*"));
  return (text) => words.every((parts) => {
    const lower = text.toLowerCase();
    let at = 0;
    return parts.every((part) => {
      const found = lower.indexOf(part, at);
      at = found + part.length;
      return found >= 0;
    });
  });
}

function start() {
  const views = new Map([
    ["overview", overviewView], ["matrix", matrixView], ["cases", casesView], ["targets", targetsView],
    ["benchmarks", benchmarksView], ["case", caseView],
  ]);
  const route = () => {
    const [wanted, search] = location.hash.slice(1).split("?");
    const name = views.has(wanted) ? wanted : "overview";
    const query = Object.fromEntries(new URLSearchParams(search));
    document.querySelector("nav").replaceChildren(...[...views.keys()].slice(0, -1).map((view) =>
      h("a", { href: `#${view}`, "aria-current": view === name && "page" }, view[0].toUpperCase() + view.slice(1))));
    document.querySelector("main").replaceChildren(later(() => views.get(name)(query)));
    scrollTo(0, 0);
  };
  const starts = [...new Set(overview.started.map((time) => time.replace(/T(\d+:\d+).*Z$/, " $1")))];
  if (starts.length > 0) document.getElementById("started").textContent = `Runs began ${starts.join(" to ")} UTC`;
  addEventListener("hashchange", route);
  route();
}
