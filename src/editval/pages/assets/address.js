// The address holds what is shown, as in #gallery?method=a&type=size&table=clean-success, so every view can be linked
// to. The report's scripts are joined into one module, since a page opened from disk cannot import any.

const byId = (id) => document.getElementById(id);
const switches = [...document.querySelectorAll(".switch")];

function readAddress() {
  const [section, ...query] = location.hash.slice(1).split("?");
  return { section, params: new URLSearchParams(query.join("?")) };
}

// The heading that was last clicked in each table.
const sortedBy = new Map();

// An address also names each table that was chosen and its order, whichever section it leads to.
function addressOf(section, filters = []) {
  const params = new URLSearchParams(filters);
  for (const group of switches) {
    const chosen = group.querySelector(":checked");
    if (!chosen.defaultChecked) params.set(group.dataset.key, chosen.value);
  }
  for (const name of ["sort", "boxes"]) params.delete(name);
  for (const [table, header] of sortedBy) params.append("sort", `${table}.${header.cellIndex}.${header.ariaSort}`);
  if (!byId("show-boxes").checked) params.set("boxes", "off");
  return `#${section}${String(params) && `?${params}`}`;
}

// A visited entry of the history remembers the gallery as it stood, so that Back finds the same page to scroll.
function remember(address = location.href) {
  history.replaceState({ ...history.state, gallery: galleryState() }, "", address);
}

// What an address does not name stays as it is.
function restoreLook(params) {
  if (params.has("boxes")) byId("show-boxes").checked = false;
  for (const text of params.getAll("sort")) {
    const [, table, column, order] = text.match(/^(.+)\.(\d+)\.(ascending|descending)$/) ?? [];
    const header = byId(`view-${table}`)?.querySelectorAll(".leaderboard thead tr:last-child th")[column];
    if (!header) continue;
    do sortBy(header);
    while (header.ariaSort !== order);
    sortedBy.set(table, header);
  }
}

function followLink() {
  const { section, params } = readAddress();
  for (const group of switches) if (params.has(group.dataset.key)) chooseTable(group, params.get(group.dataset.key));
  restoreLook(params);
  if (section === "gallery") showGallery(params);
  showPicture(params.get("picture"));
  remember(section ? addressOf(section, params) : undefined);
  byId(section)?.scrollIntoView();
  if (section === "gallery" && !viewer.open) byId("gallery-title").focus({ preventScroll: true });
}

function returnToEntry() {
  const { params } = readAddress();
  for (const group of switches) chooseTable(group, params.get(group.dataset.key));
  restoreLook(params);
  restoreGallery(history.state.gallery);
  showPicture(params.get("picture"));
}

function startFollowingAddress() {
  addEventListener("hashchange", () => history.state || followLink());
  addEventListener("popstate", () => history.state && returnToEntry());
  for (const header of document.querySelectorAll(".leaderboard thead th")) {
    header.addEventListener("click", () => {
      sortedBy.set(header.closest(".view").id.slice("view-".length), header);
      remember(addressOf(header.closest("section").id));
    });
  }
  // Following a link to the address that is already shown fires no hashchange.
  document.addEventListener("click", (event) => {
    if (event.target.closest("a")?.href !== location.href || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    followLink();
  });
  if (history.state) return returnToEntry();
  if (readAddress().section !== "gallery") showGallery([]);
  followLink();
}
