// One case on one target: its witness, bits, cause, pictures and plot, and how to replay it.

// The widths of sign and exponent. The fraction is the rest.
const FLOAT_FIELDS = new Map([
  ["f16", [1, 5]], ["bf16", [1, 8]], ["f32", [1, 8]], ["f64", [1, 11]], ["f8e4m3", [1, 4]], ["f8e5m2", [1, 5]],
]);

function bitsOf(hex) {
  return /^0x[0-9a-f]{1,32}$/i.test(hex) ? BigInt(hex).toString(2).padStart(4 * (hex.length - 2), "0") : "";
}

function differingBits({ expected, actual }) {
  const pair = [bitsOf(expected.hex), bitsOf(actual.hex)];
  if (pair.includes("")) return null;
  const width = Math.max(pair[0].length, pair[1].length);
  const [right, got] = pair.map((bits) => bits.padStart(width, "0"));
  const fields = FLOAT_FIELDS.get(expected.type);
  const startsField = (n) => fields ? n === fields[0] || n === fields[0] + fields[1] : n > 0 && n % 8 === 0;
  const differs = (n) => right[n] !== got[n];
  const line = (title, letter) => [title.padEnd(9), [...right].map((_, n) => [startsField(n) && " ", letter(n)])];
  const marked = (bits) => (n) => differs(n) ? h("mark", bits[n]) : bits[n];
  const count = [...right].filter((_, n) => differs(n)).length;
  return [h("h4", `${count} of ${width} bits differ${count === 1 ? "s" : ""}${fields ? " (sign, exponent, fraction)" : ""}`),
    h("pre.bits", between([line("expected", marked(right)), line("actual", marked(got)),
      line("", (n) => differs(n) ? "^" : " ")], "\n"))];
}

function witnessPart(witness) {
  const row = (selector, name, value) => h(selector, h("th", name), h("td.mono.number", value.decimal),
    h("td.mono", value.hex), h("td.soft", value.type, value.note && `, ${value.note}`));
  const place = witness.shape.some((extent) => extent !== 1) &&
    `, at element ${witness.element} of ${witness.shape.join(" × ")}`;
  return [h("h4", "Witness"), h("p", h("code", witness.expression), h("span.soft", ` (class ${witness.class}`, place, ")")),
    h("div.wide", h("table.values", witness.inputs.map((input) => row("tr", input.name, input)),
      row("tr", "expected", witness.expected), row("tr.actual", "actual", witness.actual))),
    differingBits(witness)];
}

function causePart({ causes, evidence, pattern }) {
  if (!causes) return null;
  const [first, ...others] = causes;
  if (!first) {
    return [h("h4", "Cause"), h("p", evidence.strength ? "Too little evidence to name one." : "No known cause fits."),
      pattern && h("p", "Pattern: ", pattern)];
  }
  return [h("h4", "Cause"), h("p", h("b", h("code", first.id)), ": ", first.detail), h("p", "Usual fix: ", first.fix),
    others.map((cause) => h("p.soft", cause.tied ? "Fits as well: " : "Fits less exactly: ", h("code", cause.id))),
    h("p.soft", `The evidence is ${evidence.strength}: the model gives all ${counted(evidence.values, "value")} held to it, `,
      `${number(evidence.wrong)} of them wrong.`)];
}

function mismatchPart(result) {
  const classes = Object.entries(result.by_class ?? {});
  return result.mismatched > 0 && [h("h4", "Wrong values"),
    h("p", `${number(result.mismatched)} of ${number(result.judged)} judged`,
      result.allowed > 0 && `; ${number(result.allowed)} more are allowed by the dialect`,
      result.unjudged > 0 && `; ${number(result.unjudged)} more were not judged`),
    h("ul.soft", classes.map(([name, { count, example }]) =>
      h("li", `${number(count)} of class ${name}`, example && [", such as ", h("code", example)])))];
}

function picturePart(paths, copies) {
  const figure = (path) => {
    const name = path.split("/").pop().replace(/\.png$/, "");
    const src = copies.has(path) && `site-data/${copies.get(path)}`;
    return h("figure", src ? h("a", { href: src }, h("img", { src, alt: name })) : badge(STATE.missing),
      h("figcaption", name));
  };
  return [h("h4", "Pictures"), h("div.pictures", paths.map(figure))];
}

function replayPart(command, host) {
  return [h("h4", "Replay", host && [" on ", h("code", host)]), h("div.replay", copyable(command))];
}

async function failureOf(run, id) {
  const { cases, pictures, host } = await load(`run-${run}`);
  const result = cases.find((one) => one.id === id);
  const sides = [[causePart(result), result.witness && witnessPart(result.witness)],
    [result.plot && plotPart(result.plot, result.worst),
      result.pictures && picturePart(result.pictures, new Map(pictures)), mismatchPart(result)]];
  return [h("div.split", sides.map((parts) => parts.some(Boolean) && h("div", parts))),
    result.message && [h("h4", "Message"), h("pre", result.message)],
    result.replay && replayPart(result.replay, host)];
}

async function caseView(query) {
  const farm = await loadFarm();
  const id = farm.ids.indexOf(query.id);
  const everywhere = [];
  walk(farm.targets, (target, first, count, value) => {
    if (first <= id && id < first + count) everywhere.push({ target, id, ...value() });
  });
  const here = everywhere.find(({ target }) => target.name === query.target);
  if (!here) throw new Error("no report has this case on this target.");
  const { target } = here;
  const hasDetails = FAILING.has(here.state) || here.state === STATE.known;
  return [h("h1", h("code", query.id)),
    h("p", badges(here), " on ", h("code", target.name)),
    h("p.soft", describe(target), "; ", settingsOf(target)),
    target.changes.length > 0 && h("p", "Changed since the baseline: ", between(target.changes.map((text) => h("code", text)), "; ")),
    hasDetails ? h(`article.card.${KINDS[KIND_OF[here.state]].tone}`, await failureOf(here.run, query.id))
      : h("p", farm.labels[here.reason]),
    everywhere.length > 1 && [h("h2", "On every target"), caseTable(farm, everywhere.length, (most) =>
      everywhere.sort((a, b) => KIND_OF[a.state] - KIND_OF[b.state]).slice(0, most))]];
}
