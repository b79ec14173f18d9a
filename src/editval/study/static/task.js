// The keys and the zoom of one task. `onEnter` is called when the rater asks to go on.
function editvalTask(root, onEnter) {
  "use strict";
  const questions = [...root.querySelectorAll("fieldset")];
  let groups = questions; // those that are asked
  const figures = [...root.querySelectorAll("[data-place]")];
  const images = figures.map((figure) => figure.querySelector("img"));
  const tabs = [...root.querySelectorAll("[data-side]")];
  const stage = root.querySelector(".ev-stage");
  const prompt = root.querySelector("#ev-prompt");
  const zoom = root.querySelector("#ev-zoom");
  const view = zoom.querySelector(".ev-view");
  const large = view.querySelector("img");
  const scales = [1, 1.6, 2.5, 4];
  const ROOM_TO_ANSWER = 220; // pixels
  const LONG_PROMPT = 160; // characters
  let active = 0;
  let side = 0;
  let step = 0;

  const ticked = (group) => [...group.querySelectorAll("input")].findIndex((box) => box.checked);
  const firstUnanswered = () => groups.map(ticked).indexOf(-1);
  // For each question the number of its answer, or -1 while it is unanswered, or null if it is not asked.
  const answers = () => questions.map((group) => (groups.includes(group) ? ticked(group) : null));

  function activate(index) {
    active = index;
    groups.forEach((group, number) => group.classList.toggle("ev-active", number === index));
  }

  // Without a main object there is no question about it, and a place with no picture is left out.
  function show(given) {
    const noSubject = !root.querySelector("#ev-subject").textContent.trim();
    root.querySelector(".ev-subject").hidden = noSubject;
    for (const group of root.querySelectorAll("[data-of-subject]")) group.hidden = group.disabled = noSubject;
    figures.forEach((figure, number) => (figure.hidden = tabs[number].hidden = !images[number].getAttribute("src")));
    stage.classList.toggle("ev-many", figures.filter((figure) => !figure.hidden).length > 2);
    prompt.classList.toggle("ev-long", prompt.textContent.length > LONG_PROMPT);
    groups = questions.filter((group) => !group.hidden);
    questions.forEach((group, number) => {
      group.classList.remove("ev-active", "ev-lacking");
      group.querySelectorAll("input").forEach((box, value) => (box.checked = given?.[number] === value));
    });
    activate(0);
  }

  questions.forEach((group) => {
    group.addEventListener("focusin", () => activate(groups.indexOf(group)));
    group.addEventListener("change", () => {
      root.querySelectorAll(".ev-lacking").forEach((lacking) => lacking.classList.remove("ev-lacking"));
      activate(group === groups.at(-1) ? firstUnanswered() : groups.indexOf(group) + 1);
    });
  });

  // On a phone the stage stays in view, but only if that leaves room to answer under it.
  const stick = () => stage.classList.toggle("ev-sticks", innerHeight - stage.offsetHeight >= ROOM_TO_ANSWER);
  new ResizeObserver(stick).observe(stage);
  window.addEventListener("resize", stick);

  // The spot in the middle of the view stays there when the scale or the side changes.
  function drawZoom() {
    const x = (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth;
    const y = (view.scrollTop + view.clientHeight / 2) / view.scrollHeight;
    const { src, alt, naturalWidth, naturalHeight } = images[side];
    const fit = Math.min(view.offsetWidth / naturalWidth, view.offsetHeight / naturalHeight) * scales[step];
    Object.assign(large, { src, alt });
    large.style.width = Math.floor(naturalWidth * fit) + "px";
    large.style.height = Math.floor(naturalHeight * fit) + "px";
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
    tabs.forEach((tab, number) => tab.setAttribute("aria-pressed", number === side));
  }

  function changeZoom(newSide, by) {
    side = newSide;
    step = Math.min(Math.max(step + by, 0), scales.length - 1);
    drawZoom();
  }

  function openZoom(index) {
    if (!images[index].naturalWidth) return;
    zoom.showModal();
    changeZoom(index, -scales.length);
  }

  images.forEach((image, index) => image.parentElement.addEventListener("click", () => openZoom(index)));
  zoom.addEventListener("close", () => document.activeElement?.closest(".ev-picture")?.blur());
  zoom.addEventListener("click", ({ target: { dataset } }) => {
    if ("close" in dataset) zoom.close();
    else if (dataset.side) changeZoom(Number(dataset.side), 0);
    else if (dataset.step) changeZoom(side, Number(dataset.step));
  });
  large.addEventListener("dblclick", () => changeZoom(side, step < scales.length - 1 ? 1 : -step));
  view.addEventListener("pointermove", (event) => {
    if (event.pointerType === "mouse" && event.buttons === 1) view.scrollBy(-event.movementX, -event.movementY);
  });
  window.addEventListener("resize", () => zoom.open && drawZoom());

  function nextSide(from) {
    const next = (from + 1) % figures.length;
    return figures[next].hidden ? nextSide(next) : next;
  }

  function zoomKey(key) {
    if (key === " ") changeZoom(nextSide(side), 0);
    else if (key === "+" || key === "=") changeZoom(side, 1);
    else if (key === "-") changeZoom(side, -1);
    else if (key === "z") zoom.close();
    else return false;
    return true;
  }

  function taskKey(key, event) {
    const arrow = root.matches(".ev-pairwise") && ["arrowleft", "arrowdown", "arrowright"].indexOf(key) + 1;
    const digit = /^(?:Digit|Numpad)([1-4])$/.exec(event.code)?.[1] ?? (/^[1-4]$/.test(key) ? key : arrow);
    if (digit) {
      const box = (groups[active] ?? (groups.length === 1 ? groups[0] : null))?.querySelectorAll("input")[digit - 1];
      if (!box || event.repeat) return true;
      document.activeElement?.blur();
      box.checked = true;
      box.dispatchEvent(new Event("change", { bubbles: true }));
      groups[active]?.scrollIntoView({ block: "nearest" });
    } else if (key === "backspace") activate(Math.max((active < 0 ? groups.length : active) - 1, 0));
    else if (key === "z") openZoom(figures.findIndex((figure) => "output" in figure.dataset));
    else if (key === "enter" && !event.target.closest("button, a, summary")) event.repeat || onEnter();
    else return false;
    return true;
  }

  // A platform's page may have fields of its own, such as a comment box, perhaps inside a custom element.
  function isInAnotherField(event) {
    const field = event.composedPath()[0];
    const ours = questions.some((group) => group.contains(field)) || field.id === "submitButton";
    return !ours && (field.isContentEditable || field.matches?.("input, textarea, select"));
  }

  document.addEventListener("keydown", (event) => {
    if (isInAnotherField(event)) return;
    if (event.ctrlKey || event.metaKey || event.altKey || root.closest("[hidden], [inert]")) return;
    const key = event.key.toLowerCase();
    if (zoom.open ? zoomKey(key) : taskKey(key, event)) event.preventDefault();
  });

  // Marks the first unanswered question, if there is one.
  function complete() {
    const lacking = firstUnanswered();
    if (lacking < 0) return true;
    activate(lacking);
    groups[lacking].classList.add("ev-lacking");
    groups[lacking].scrollIntoView({ block: "end" });
    return false;
  }

  show(null);
  return { figures, images, answers, show, complete, zoom };
}
