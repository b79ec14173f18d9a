// The gallery's pictures and their captions. Users' words only ever become text nodes.

const { boards, methods, types, typeOrder, averages, metrics, edits, unnamed: UNNAMED } = window.editvalGallery;
const VERDICTS = {
  applied: "Applied",
  not_applied: "Not applied",
  scored: "Graded",
  missing: "Missing",
  unreadable: "Unreadable",
  error: "Judge failed",
  unsupported: "Unsupported",
};

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}

function picture([name, width, height], alt, boxes) {
  const image = element("img", { loading: "lazy", decoding: "async", alt, src: `images/${name}.jpg` });
  const node = element("span", { className: "picture" }, image);
  node.style.setProperty("--ratio", width / height);
  for (const [, label, ...corners] of boxes) {
    const [x1, y1, x2, y2] = corners.map((value) => 100 * Math.min(Math.max(value, 0), 1));
    const box = element("span", { className: "box" }, element("span", {}, label));
    box.style.inset = `${y1}% ${100 - x2}% ${100 - y2}% ${x1}%`;
    // A label inside a small box would hide the very thing that it names.
    if (y2 - y1 < 30) box.classList.add(y1 > 8 ? "label-above" : "label-below");
    node.append(box);
  }
  return node;
}

const boxesOn = (side, output) => (output?.boxes ?? []).filter(([image]) => image === side);

function frame(content, enlarge) {
  if (typeof content === "string" || !enlarge) return element("div", { className: "frame" }, content);
  return element("button", { className: "frame", type: "button", onclick: enlarge }, content);
}

function inputTile(title, image, boxes = [], enlarge = undefined) {
  const content = image ? picture(image, title, boxes) : "No image";
  const caption = element("figcaption", {}, element("b", {}, title));
  return element("figure", { className: "tile source" }, frame(content, enlarge), caption);
}

// The edit's own pictures, then the outputs. In a chain, each output follows the earlier one that was its source.
// A source's boxes belong to one verdict, so they are drawn when it stands beside a single output.
function tilesOf(edit, outputs, enlarge) {
  const opener = (output) => enlarge && (() => enlarge(edit, output));
  const boxes = outputs.length === 1 && !outputs[0].source ? boxesOn("source", outputs[0]) : [];
  return [
    inputTile(edit.previous ? "First photo" : "Source", edit.source, boxes, opener(outputs[0])),
    ...edit.further.map(([title, image]) => inputTile(title, image, [], opener(outputs[0]))),
    ...outputs.flatMap((output) => [
      output.source &&
        inputTile(`Source of ${nameOf(output)}`, output.source, boxesOn("source", output), opener(output)),
      outputTile(output, opener(output)),
    ]),
  ].filter(Boolean);
}

function nameOf(output) {
  const method = methods[output.method];
  const setting = output.variant !== method.setting && output.variant?.replace(`${method.setting}_`, "");
  return [method.name, setting, method.control && "control"].filter(Boolean).join(" · ");
}

function metricTag([index, value]) {
  const { title, about } = metrics[index];
  return element("span", { className: "tag metric", title: about }, `${title} ${Number(value.toPrecision(3))}`);
}

function outputTile(output, enlarge) {
  const [{ submitted, imported }, name] = [methods[output.method], nameOf(output)];
  const absent = submitted || imported ? `${imported ? "Imported" : "Submitted"} without images` : "No image";
  const content = output.image ? picture(output.image, `Output of ${name}`, boxesOn("edited", output)) : absent;
  const sure = output.confidence === undefined ? "" : ` · ${Math.floor(100 * output.confidence + 1e-6)}% sure`;
  const tagsOf = (kind) => (output.metrics ?? []).filter(([index]) => metrics[index].kind === kind).map(metricTag);
  const caption = element(
    "figcaption",
    {},
    element("b", {}, name),
    ...tagsOf("grade"),
    output.verdict !== "scored" &&
      element("span", { className: `tag verdict ${output.verdict}` }, VERDICTS[output.verdict] + sure),
    output.unvalidated &&
      element("span", { className: "tag", title: "The judge's accuracy on such edits is unknown." }, "Unvalidated"),
    output.preserved === false && element("span", { className: "tag damaged" }, "Not preserved"),
    ...tagsOf("metric"),
    output.prompt && element("p", {}, `Asked in other words: “${output.prompt}”`),
    output.reason && element("p", {}, output.reason),
  );
  return element("figure", { className: "tile output" }, frame(content, enlarge), caption);
}
