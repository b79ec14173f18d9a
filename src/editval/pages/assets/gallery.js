// The gallery's filters and cards.

const PICTURES_AT_A_TIME = 48;
// The verdicts of the outputs behind a score.
const COUNTED = ["applied", "not_applied", "missing", "unreadable"];
const form = byId("filters");
// Links set these two, which have no control of their own.
const FILTERS = ["edit", "measured", ...[...form.elements].map((control) => control.name)];
const words = (name) => name.replaceAll("_", " ");
const metricOf = (output, name) => output.metrics?.find(([index]) => metrics[index].name === name);
let filters = new URLSearchParams();
let waiting = [];

function card({ edit, outputs }) {
  const about = [typeOrder.length > 1 || edit.nested ? types[edit.type] : "", words(edit.class), edit.nested ? `photo ${edit.photo}` : `id ${edit.name}`];
  const header = element(
    "header",
    {},
    element("h3", { tabIndex: -1 }, edit.prompt),
    element("span", { className: "note" }, about.filter(Boolean).join(" · ")),
    element("a", { href: `#gallery?edit=${edit.id}`, ariaLabel: `Link to this edit: ${edit.prompt}` }, "Link"),
  );
  const tiles = element(
    "div",
    { className: "tiles" },
    sourceTile(edit, outputs.length === 1 ? outputs[0] : undefined, () => enlarge(edit, outputs[0])),
    ...outputs.map((output) => outputTile(edit, output, () => enlarge(edit, output))),
  );
  tiles.style.setProperty("--count", outputs.length + 1);
  return element("article", { className: "card edit", id: `edit-${edit.id}` }, header, tiles);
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

function matches() {
  const allows = (name, ...values) => !filters.get(name) || values.includes(filters.get(name));
  const controls = filters.get("controls") || filters.get("method") || methods.every((method) => method.control);
  const shown = methods.map((method) => allows("method", method.name) && (controls || !method.control));
  const allowsOutput = (output) =>
    shown[output.method] &&
    allows("setting", output.variant ?? UNNAMED) &&
    allows("verdict", output.verdict, COUNTED.includes(output.verdict) && "counted") &&
    (!filters.has("measured") || isMeasured(output, filters.get("measured"))) &&
    allows("preserved", { true: "yes", false: "no" }[output.preserved]);
  const found = edits
    .filter((edit) => allows("edit", edit.id, edit.name) && allows("type", edit.type) && allows("class", edit.class))
    .filter((edit) => allows("average", ...edit.averages))
    .map((edit) => ({ edit, outputs: edit.outputs.filter(allowsOutput) }))
    .filter(({ outputs }) => outputs.length);
  const key = orderOf(filters.get("order"));
  if (key) {
    for (const { outputs } of found) outputs.sort((a, b) => key(a) - key(b));
    found.sort((a, b) => key(a.outputs[0]) - key(b.outputs[0]));
  }
  return found;
}

function showMore() {
  const cards = [];
  for (let pictures = 0; waiting.length && pictures < PICTURES_AT_A_TIME; ) {
    pictures += waiting[0].outputs.length + 1;
    cards.push(card(waiting.shift()));
  }
  byId("edits").append(...cards);
  byId("more").hidden = !waiting.length;
  byId("more").textContent = `Show more (${waiting.length} left)`;
  return cards;
}

function showGallery(params) {
  filters = new URLSearchParams([...params].filter(([name, value]) => value && FILTERS.includes(name)));
  for (const select of form.querySelectorAll("select")) select.value = filters.get(select.name) ?? "";
  form.elements.controls.checked = filters.has("controls");
  waiting = matches();
  const outputs = waiting.reduce((sum, found) => sum + found.outputs.length, 0);
  byId("gallery-count").textContent = waiting.length
    ? `${waiting.length} of ${edits.length} edits, ${outputs} output${outputs === 1 ? "" : "s"}.`
    : "No edit matches.";
  byId("gallery-clear").hidden = !String(filters);
  byId("edits").classList.toggle("pairs", waiting.length > 1 && outputs === waiting.length);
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
offer("method", methods.map(({ name, control }) => [name, control ? `${name} (control)` : name]));
offer("setting", distinct(settings).map((name) => [name, name]));
offer("type", typeOrder.map((name) => [name, types[name]]));
offer("class", distinct(edits.map((edit) => edit.class)).map((name) => [name, words(name)]));
offer("average", Object.entries(averages));
offer("verdict", Object.entries(VERDICTS).filter(([verdict]) => verdicts.has(verdict)));
offer("verdict", [...verdicts].every((name) => COUNTED.includes(name)) ? [] : [["counted", "Counted in the scores"]]);
offer("preserved", measured ? [["no", "Not preserved"], ["yes", "Preserved"]] : []);
offer("order", [...new Map(metrics.map(({ name, title }) => [`worst:${name}`, `Worst ${title} first`]))]);
byId("gallery-metrics").textContent = distinct(metrics.map(({ kind, about }) => kind === "metric" && about)).join(" ");
byId("controls-label").hidden = !methods.some((method) => method.control);
byId("boxes-label").hidden = !everyOutput.some((output) => output.boxes);

form.addEventListener("change", ({ target }) => {
  if (!target.name) return;
  showGallery(new FormData(form));
  remember(addressOf("gallery", filters));
});
byId("more").addEventListener("click", () => {
  showMore()[0].querySelector("h3").focus({ preventScroll: true });
  remember();
});
