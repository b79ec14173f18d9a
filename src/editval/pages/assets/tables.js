// Sorting, the switch between a leaderboard's tables, their fixed headings, downloads and the copy buttons.

const names = new Intl.Collator(undefined, { numeric: true });

// Rows move only within their section, so quoted figures, controls and unlike runs never mix.
function sortBy(header) {
  const column = header.cellIndex;
  const before = header.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : column === 0 || "lowerIsBetter" in header.dataset;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const sign = ascending ? 1 : -1;
  const compare = (a, b) => {
    if (column === 0) return sign * names.compare(a.dataset.name, b.dataset.name);
    const [x, y] = [a, b].map((row) => row.cells[column].dataset.value);
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined);
    return sign * (Number(x) - Number(y));
  };
  for (const section of header.closest("table").tBodies) {
    section.append(...[...section.querySelectorAll("tr[data-name]")].sort(compare));
  }
}

for (const header of document.querySelectorAll(".leaderboard thead th")) {
  header.addEventListener("click", () => sortBy(header));
}

// A name that this report has no table for gives the first choice.
function chooseTable(group, name) {
  const inputs = [...group.querySelectorAll("input")];
  (inputs.find((input) => input.value === name) ?? inputs.find((input) => input.defaultChecked)).checked = true;
  for (const input of inputs) byId(`view-${input.value}`).hidden = !input.checked;
  holdHeadings();
}

for (const group of switches) {
  group.addEventListener("change", ({ target }) => {
    chooseTable(group, target.value);
    remember(addressOf(group.closest("section").id));
  });
}

// `position: sticky` cannot hold headings to the window from inside a frame that scrolls sideways.
const headings = [...document.querySelectorAll(".scroll thead")];
function holdHeadings() {
  const top = document.querySelector("nav").getBoundingClientRect().bottom;
  const shifts = headings.map((head) => {
    const table = head.parentElement.getBoundingClientRect();
    return Math.max(0, Math.min(top - table.top, table.height - head.offsetHeight));
  });
  headings.forEach((head, index) => (head.style.top = `${shifts[index]}px`));
}
addEventListener("scroll", holdHeadings, { passive: true });
addEventListener("resize", holdHeadings);

// A browser takes what lies under a fixed column or the held headings to be in view.
function uncover(target) {
  const [frame, cell] = [target.closest(".scroll"), target.closest("th, td")];
  if (!frame || !cell || !target.matches(":focus-visible")) return;
  const isFixed = (node) => getComputedStyle(node).position === "sticky";
  const box = (node) => node.getBoundingClientRect();
  const { firstElementChild: first, lastElementChild: last } = cell.parentElement;
  if (!isFixed(cell)) {
    const right = isFixed(last) ? box(last).left : box(frame).right;
    frame.scrollLeft += Math.max(0, box(cell).right - right);
    frame.scrollLeft -= Math.max(0, box(first).right - box(cell).left);
  }
  if (cell.closest("thead")) return;
  const covered = box(document.querySelector("nav")).bottom + frame.querySelector("thead").offsetHeight;
  if (box(cell).top < covered) scrollBy(0, box(cell).top - covered);
  holdHeadings();
}
document.addEventListener("focusin", ({ target }) => requestAnimationFrame(() => uncover(target)));

// From disk a browser shows a linked file instead of saving it, so the page carries the files' text.
if (location.protocol === "file:") {
  const texts = JSON.parse(byId("exports").textContent);
  for (const link of document.querySelectorAll(".downloads a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      const href = URL.createObjectURL(new Blob([texts[link.getAttribute("href")]]));
      Object.assign(document.createElement("a"), { href, download: link.download }).click();
    });
  }
}

// Many systems hide scroll bars, and the last column covers the cut.
const overflow = new ResizeObserver((changes) => {
  for (const { target } of changes) target.nextElementSibling.hidden = target.scrollWidth <= target.clientWidth + 1;
});
for (const frame of document.querySelectorAll(".view > .scroll")) overflow.observe(frame);

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const source = byId(button.dataset.copy);
    try {
      await navigator.clipboard.writeText(source.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(source);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
