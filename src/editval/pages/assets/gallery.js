// The gallery's filters and cards, and its view of two methods, which counts edits as `editval compare` does.

const PICTURES_AT_A_TIME = 48;
// A column with more values than this is searched, not listed.
const MOST_VALUES = 100;
// More outputs than this that do not exist are named in a line, not drawn as empty frames.
const MOST_EMPTY = 3;
// The verdicts of the outputs behind a score.
const COUNTED = ["applied", "not_applied", "scored", "missing", "unreadable"];
const form = byId("filters");
// Links set these two, which have no control of their own.
const FILTERS = ["edit", "measured", ...[...form.elements].map((control) => control.name).filter(Boolean)];
const words = (name) => name.replaceAll("_", " ");
const metricOf = (output, name) => output.metrics?.find(([index]) => metrics[index].name === name);
const sharedEdits = boards.map(({ shared }) => shared.map((ids) => ids && new Set(ids)));
let filters = new URLSearchParams();
let waiting = [];
const OUTCOMES = { lost: "Loses", won: "Wins", tied: "Ties", both_fail: "Both fail" };
// The two methods' numbers, and the measure with its place in an edit's values. It is unset for other views.
let duel;

function card({ edit, outputs, absent }) {
  const about = [
    typeOrder.length > 1 && types[edit.type],
    words(edit.class),
    `id ${edit.name}`,
    edit.previous && `after ${edit.previous}`,
    ...edit.columns.map(([name, value]) => `${name}: ${value}`),
  ];
  const header = element(
    "header",
    {},
    element("h3", { tabIndex: -1 }, edit.prompt),
    element("span", { className: "note" }, about.filter(Boolean).join(" · ")),
    element("a", { href: `#gallery?edit=${edit.id}`, ariaLabel: `Link to this edit: ${edit.prompt}` }, "Link"),
  );
  const tiles = element("div", { className: "tiles" }, ...tilesOf(edit, outputs, enlarge));
  tiles.style.setProperty("--count", tiles.childElementCount);
  const lacking = absent && element("p", { className: "note" }, `No output from ${absent.map(nameOf).join(", ")}.`);
  const properties = { className: "card edit", id: `edit-${edit.id}` };
  return element("article", properties, header, duel && gapLine(edit), tiles, lacking);
}

function folded({ edit, outputs }) {
  const absent = outputs.filter((output) => !output.image && ["missing", "unsupported"].includes(output.verdict));
  if (filters.has("method") || absent.length <= MOST_EMPTY || absent.length === outputs.length)
    return { edit, outputs };
  return { edit, outputs: outputs.filter((output) => !absent.includes(output)), absent };
}

// What outputs are put in rising order of. Those that lack it come last.
function orderOf(order) {
  if (order === "uncertain") return (output) => output.confidence ?? Number.MAX_VALUE;
  if (!order?.startsWith("worst:")) return undefined;
  return (output) => {
    const [index, value] = metricOf(output, order.slice("worst:".length)) ?? [];
    return index === undefined ? Number.MAX_VALUE : metrics[index].higher_is_better ? value : -value;
  };
}

function isMeasured(output, name) {
  if (metrics.some((metric) => metric.name === name)) return Boolean(metricOf(output, name));
  return "preserved" in output && !output.unmeasured?.includes(name);
}

function hasWords(edit, search) {
  const text = [edit.prompt, edit.name, ...edit.columns.map(([, value]) => value)].join(" ").toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

function matches() {
  const allows = (name, ...values) => !filters.get(name) || values.includes(filters.get(name));
  const controls = filters.get("controls") || filters.get("method") || methods.every((method) => method.control);
  const shown = methods.map((method) => allows("method", method.name) && (controls || !method.control));
  const inAverage = (edit, { board, group }) =>
    allows("average", ...edit.averages, sharedEdits[board][group]?.has(edit.name) && "shared");
  const allowsOutput = (edit, output) =>
    shown[output.method] &&
    inAverage(edit, methods[output.method]) &&
    allows("setting", output.variant ?? UNNAMED) &&
    allows("verdict", output.verdict, COUNTED.includes(output.verdict) && "counted") &&
    (!filters.has("measured") || isMeasured(output, filters.get("measured"))) &&
    allows("preserved", { true: "yes", false: "no" }[output.preserved]);
  const found = edits
    .filter((edit) => allows("edit", edit.id, edit.name) && allows("type", edit.type) && allows("class", edit.class))
    .filter((edit) => allows("where", ...edit.columns.map((column) => column.join("="))))
    .filter((edit) => hasWords(edit, filters.get("search") ?? ""))
    .map((edit) => ({ edit, outputs: edit.outputs.filter((output) => allowsOutput(edit, output)) }))
    .filter(({ outputs }) => outputs.length);
  if (duel) return headToHead(found);
  const key = orderOf(filters.get("order"));
  if (key) {
    for (const { outputs } of found) outputs.sort((a, b) => key(a) - key(b));
    found.sort((a, b) => key(a.outputs[0]) - key(b.outputs[0]));
  }
  return found;
}

// From the filters, of which it drops those that have no meaning.
function chooseDuel() {
  const pair = ["method", "versus"].map((key) => methods.findIndex(({ name }) => name === filters.get(key)));
  const valid = !pair.includes(-1) && pair[0] !== pair[1];
  const board = valid && methods[pair[0]].board === methods[pair[1]].board && boards[methods[pair[0]].board];
  byId("head-to-head").textContent =
    valid && !board ? "These two were not scored alike, so they cannot be compared." : "";
  for (const name of ["outcome", "measure"]) form.elements[name].parentElement.hidden = !board;
  form.elements.order.parentElement.hidden = Boolean(board) || form.elements.order.length === 1;
  if (!board) {
    for (const name of ["versus", "outcome", "measure"]) filters.delete(name);
    return undefined;
  }
  const place = (name) => board.measures.findIndex((measure) => measure.name === name);
  if ([-1, place(board.measure)].includes(place(filters.get("measure")))) filters.delete("measure");
  if (!Object.hasOwn(OUTCOMES, filters.get("outcome"))) filters.delete("outcome");
  const options = board.measures.map(({ name, title }) => new Option(title, name === board.measure ? "" : name));
  form.elements.measure.replaceChildren(...options);
  const index = place(filters.get("measure") ?? board.measure);
  return { pair, index, finer: place("p_applied"), ...board.measures[index] };
}

const valuesOf = (edit, index = duel.index) => duel.pair.map((method) => edit.values[method]?.[index] ?? NaN);
const gapIn = (edit, index) => valuesOf(edit, index).reduce((mine, theirs) => mine - theirs);
const inPairOrder = (outputs) =>
  duel ? outputs.toSorted((a, b) => duel.pair.indexOf(a.method) - duel.pair.indexOf(b.method)) : outputs;

function outcomesOf(edit) {
  const gain = duel.sign * gapIn(edit);
  const failed = duel.passing !== null && valuesOf(edit).every((value) => value < duel.passing);
  return { lost: gain < 0, won: gain > 0, tied: gain === 0, both_fail: failed };
}

function gapLine(edit) {
  const [mine, theirs] = valuesOf(edit).map((value) => Number(value.toPrecision(3)));
  const outcome = Object.keys(OUTCOMES).find((name) => outcomesOf(edit)[name]);
  const tag = element(
    "span",
    { className: `tag ${outcome}` },
    `${filters.get("method")} ${OUTCOMES[outcome].toLowerCase()}`,
  );
  return element("p", { className: "note gap" }, tag, ` ${duel.title}: ${mine} against ${theirs}`);
}

// `found` has the first method's outputs that pass the filters. The rival's always stand beside them.
function headToHead(found) {
  const shared = found.filter(({ edit }) => !Number.isNaN(gapIn(edit)));
  const links = ["won", "tied", "lost", ...(duel.passing === null ? [] : ["both_fail"])].map((outcome) => {
    const href = `#gallery?${new URLSearchParams({ ...Object.fromEntries(filters), outcome })}`;
    const count = shared.filter(({ edit }) => outcomesOf(edit)[outcome]).length;
    return element(
      "a",
      { href, ariaCurrent: outcome === filters.get("outcome") ? "true" : null },
      `${OUTCOMES[outcome]} ${count}`,
    );
  });
  const title = element("b", {}, `${filters.get("method")} against ${filters.get("versus")}`);
  const scope = `“${duel.title}” on the ${shared.length} edit${shared.length === 1 ? "" : "s"} that both have, largest gap first.`;
  byId("head-to-head").replaceChildren(title, ...links, element("span", { className: "note" }, scope));
  // Equal gaps, which is all that yes and no have, are in the order of the judge's probabilities.
  const finer = (edit) => Math.sign(duel.sign * gapIn(edit)) * gapIn(edit, duel.finer) || 0;
  const rivals = (edit) => edit.outputs.filter((output) => output.method === duel.pair[1]);
  return shared
    .filter(({ edit }) => !filters.has("outcome") || outcomesOf(edit)[filters.get("outcome")])
    .sort((a, b) => Math.abs(gapIn(b.edit)) - Math.abs(gapIn(a.edit)) || finer(b.edit) - finer(a.edit))
    .map(({ edit, outputs }) => ({ edit, outputs: [...outputs, ...rivals(edit)] }));
}

function showMore() {
  const cards = [];
  for (let pictures = 0; waiting.length && pictures < PICTURES_AT_A_TIME;) {
    cards.push(card(waiting.shift()));
    pictures += cards.at(-1).querySelectorAll(".tile").length;
  }
  byId("edits").append(...cards);
  byId("more").hidden = !waiting.length;
  byId("more").textContent = `Show more (${waiting.length} left)`;
  return cards;
}

function showGallery(params) {
  filters = new URLSearchParams([...params].filter(([name, value]) => value && FILTERS.includes(name)));
  duel = chooseDuel();
  for (const control of form.querySelectorAll("select, [type=search]")) {
    if (control.value !== (filters.get(control.name) ?? "")) control.value = filters.get(control.name) ?? "";
  }
  form.elements.controls.checked = filters.has("controls");
  // The bar's link leads back to the gallery as it stands.
  document.querySelector('nav a[href^="#gallery"]').href = `#gallery${String(filters) && `?${filters}`}`;
  waiting = matches().map(folded);
  const outputs = waiting.reduce((sum, found) => sum + found.outputs.length, 0);
  byId("gallery-count").textContent = waiting.length
    ? `${waiting.length} of ${edits.length} edits, ${outputs} output${outputs === 1 ? "" : "s"}.`
    : "No edit matches.";
  byId("gallery-clear").hidden = !String(filters);
  byId("edits").classList.toggle(
    "pairs",
    waiting.length > 1 &&
      outputs === waiting.length &&
      !waiting.some(({ edit }) => edit.further.length || edit.previous),
  );
  byId("edits").replaceChildren();
  showMore();
}

const galleryState = () => ({ filters: String(filters), cards: byId("edits").childElementCount });

// Cards that are already right are left alone, and so is the focus in them.
function restoreGallery(state) {
  if (state.filters !== String(filters) || !galleryState().cards) showGallery(new URLSearchParams(state.filters));
  while (waiting.length && galleryState().cards < state.cards) showMore();
}

// A filter with nothing to choose is not shown.
function offer(name, options) {
  const select = form.elements[name];
  select.append(...options.map(([value, label]) => new Option(label, value)));
  select.parentElement.hidden = select.length === 1;
}

const everyOutput = edits.flatMap((edit) => edit.outputs);
const distinct = (values) => [...new Set(values)].filter(Boolean).sort(names.compare);
const verdicts = new Set(everyOutput.map((output) => output.verdict));
const settings = everyOutput.some((output) => output.variant) ? everyOutput.map((o) => o.variant ?? UNNAMED) : [];
const measured = everyOutput.some((output) => "preserved" in output);
offer(
  "method",
  methods.map(({ name, control }) => [name, control ? `${name} (control)` : name]),
);
offer("versus", methods.length > 1 ? methods.map(({ name }) => [name, name]) : []);
offer("outcome", Object.entries(OUTCOMES));
offer(
  "setting",
  distinct(settings).map((name) => [name, name]),
);
offer(
  "type",
  typeOrder.map((name) => [name, types[name]]),
);
offer(
  "class",
  distinct(edits.map((edit) => edit.class)).map((name) => [name, words(name)]),
);
const columns = new Map();
for (const [name, value] of edits.flatMap((edit) => edit.columns))
  columns.set(name, (columns.get(name) ?? new Set()).add(value));
for (const [name, values] of columns)
  if (values.size <= MOST_VALUES)
    offer(
      "where",
      distinct(values).map((value) => [`${name}=${value}`, `${name}: ${value}`]),
    );
offer("where", []);
offer("average", [
  ...Object.entries(averages),
  ...(sharedEdits.flat().some(Boolean) ? [["shared", "Shared edits"]] : []),
]);
offer(
  "verdict",
  Object.entries(VERDICTS).filter(([verdict]) => verdicts.has(verdict)),
);
offer("verdict", [...verdicts].every((name) => COUNTED.includes(name)) ? [] : [["counted", "Counted in the scores"]]);
offer(
  "preserved",
  measured
    ? [
        ["no", "Not preserved"],
        ["yes", "Preserved"],
      ]
    : [],
);
offer("order", everyOutput.some((output) => output.confidence) ? [["uncertain", "Least certain first"]] : []);
offer("order", [...new Map(metrics.map(({ name, title }) => [`worst:${name}`, `Worst ${title} first`]))]);
byId("gallery-metrics").textContent = distinct(metrics.map(({ kind, about }) => kind === "metric" && about)).join(" ");
byId("controls-label").hidden = !methods.some((method) => method.control);
byId("boxes-label").hidden = !everyOutput.some((output) => output.boxes);

function applyForm() {
  const chosen = new FormData(form);
  // Choosing a rival for no method compares the leader with it.
  if (chosen.get("versus") && !chosen.get("method"))
    chosen.set("method", methods.find(({ name }) => name !== chosen.get("versus")).name);
  showGallery(chosen);
  remember(addressOf("gallery", filters));
}
form.addEventListener("input", ({ target }) => {
  if (target.name === "method" && !target.value) form.elements.versus.value = "";
  if (target.name) applyForm();
  else remember(addressOf("gallery", filters));
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => {
  showMore()[0].querySelector("h3").focus({ preventScroll: true });
  remember();
});
