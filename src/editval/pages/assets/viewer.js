// The enlarged picture. It has an entry of its own in the history, so Back closes it.

const viewer = byId("viewer");
const pictureName = (edit, output) => [edit.id, methods[output.method].name, output.variant].filter(Boolean).join("/");

// With no such picture, it closes the viewer.
function showPicture(name) {
  for (const edit of edits.filter(({ id }) => name?.startsWith(id))) {
    const output = edit.outputs.find((output) => pictureName(edit, output) === name);
    if (!output) continue;
    byId("viewer-title").textContent = edit.prompt;
    const rivals = duel?.pair.filter((method) => method !== output.method) ?? [];
    const beside = rivals.map((method) => edit.outputs.find((other) => other.method === method)).filter(Boolean);
    byId("viewer-pair").replaceChildren(...tilesOf(edit, inPairOrder([output, ...beside])));
    if (!viewer.open) viewer.showModal();
    return;
  }
  viewer.close();
}

function enlarge(edit, output) {
  const name = pictureName(edit, output);
  const address = addressOf("gallery", [...filters, ["picture", name]]);
  history.pushState({ gallery: galleryState(), enlarged: true }, "", address);
  showPicture(name);
}

viewer.addEventListener("close", () => {
  if (viewer.open || !readAddress().params.has("picture")) return;
  // A picture that was opened by its link has no page of this report behind it.
  if (history.state.enlarged) history.back();
  else remember(addressOf("gallery", filters));
});
viewer.addEventListener("click", ({ target }) => {
  if (target === viewer) viewer.close();
});
