// The rater's page: instructions, one item at a time, and the end. An item is left only once the server has stored it.
(() => {
  "use strict";
  const part = (id) => document.getElementById(id);
  const task = editvalTask(part("ev-task"), forward);
  const NOTICES = {
    ratedElsewhere: "You had already rated that item on another device or tab. Those answers are kept; go back to change them.",
    changedElsewhere: "You had changed this item on another device or tab. Those answers are kept; you can change them again.",
    refused: "The study did not take your last answers. Please tell the person who runs it.",
    skipped: "An item’s picture is missing from the study, so it was skipped. That is no fault of yours.",
    lost: "This item’s picture is missing from the study. Your answers to it are kept.",
  };
  let turn = null; // on the screen
  let newest = null; // the first unanswered item, or the end
  let busy = false;
  let saves = Promise.resolve(); // each waits for the one before
  let unsaved = 0;

  // The answers so far to `newest`. They are kept in the tab's history entry, which outlasts a reload.
  const draftOf = ({ ticket }) => (history.state?.ticket === ticket ? history.state.answers : null);
  const keepDraft = () => history.replaceState({ ticket: turn.ticket, answers: task.answers() }, "");

  function screen(name) {
    for (const id of ["welcome", "ev-task", "end"]) part(id).hidden = id !== name;
    part("help").hidden = name === "welcome";
    part("start-label").textContent = turn ? "Back to rating" : "Start rating";
    window.scrollTo(0, 0);
  }

  function notify(text) {
    part("notice").textContent = text;
    part("notice").hidden = !text;
  }

  async function call(path, method, body) {
    const request = { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const reply = await fetch(path, { ...request, keepalive: true, signal: AbortSignal.timeout(20000) });
    if (reply.status === 409) return { refused: true };
    if (!reply.ok) throw new Error(reply.status);
    return reply.json();
  }

  // Every request is safe to send twice.
  async function untilItWorks(action) {
    for (let pause = 500; ; pause = Math.min(pause * 2, 5000)) {
      try {
        const result = await action();
        part("trouble").hidden = true;
        return result;
      } catch {
        part("trouble").hidden = false;
        await new Promise((resume) => setTimeout(resume, pause));
      }
    }
  }

  // One move at a time, after whatever is being saved.
  async function move(position) {
    if (busy) return;
    part("ev-task").inert = busy = true;
    await saves;
    await untilItWorks(() => goTo(position));
    part("ev-task").inert = busy = false;
  }

  // The server is told which answers these replace, and keeps any others that it has been given meanwhile.
  function save() {
    const [item, answers] = [turn, task.answers()];
    unsaved += 1;
    saves = saves.then(async () => {
      const rating = { ticket: item.ticket, answers, replaces: item.answers };
      const reply = await untilItWorks(() => call("ratings", "POST", rating));
      unsaved -= 1;
      if (reply.saved) return void (item.answers = answers);
      notify(reply.refused ? NOTICES.refused : item.answers ? NOTICES.changedElsewhere : NOTICES.ratedElsewhere);
      if (item.answers) move(item.position);
    });
  }

  const load = (address) => Object.assign(new Image(), { src: address }).decode();

  // False if a file is lost on the server. Any other failure is the network's, and is tried again.
  async function loadPictures({ images, ticket }) {
    try {
      await Promise.all(images.map(load));
      return true;
    } catch (error) {
      if ((await call("unloaded", "POST", { ticket })).lost) return false;
      await Promise.all(images.map((address) => fetch(address, { cache: "reload" })));
      throw error;
    }
  }

  async function goTo(position) {
    const past = position < newest?.position;
    const next = past ? await call(`past/${position}`, "GET") : (newest = await call("next", "POST"));
    // Loaded first, so that a prompt never stands over the wrong pictures.
    if (next.done || (await loadPictures(next))) return show(next);
    notify(past ? NOTICES.lost : NOTICES.skipped);
    return past ? show(next) : goTo(Infinity);
  }

  function show(next) {
    turn = next;
    const { position, total, done } = newest;
    Object.assign(part("progress"), { max: total || 1, value: position - 1 });
    part("count").textContent = turn.done ? "" : `Item ${turn.position} of ${total}`;
    if (turn.done) return finish();
    task.figures.forEach(({ dataset: { place } }, index) => {
      task.images[index].setAttribute("src", turn.images[turn.places.indexOf(place)] ?? "");
    });
    part("ev-prompt").textContent = turn.prompt;
    part("ev-subject").textContent = turn.subject;
    task.show(turn.answers ?? draftOf(turn));
    part("back").disabled = turn.position === 1;
    part("latest").hidden = turn.position >= position - 1;
    part("latest").textContent = done ? "To the end" : `To item ${position}`;
    part("hint").textContent = "";
    document.activeElement?.blur();
    screen("ev-task");
    for (const address of turn.upcoming) load(address).catch(() => {});
  }

  function finish() {
    part("thanks").hidden = part("review").hidden = !turn.total;
    part("nothing").hidden = turn.total > 0;
    part("rated").textContent = turn.total;
    part("completion").hidden = !turn.completion_code;
    part("no-code").hidden = Boolean(turn.completion_code) || !turn.total;
    part("code").textContent = turn.completion_code;
    part("return").href = turn.completion_url ?? "";
    screen("end");
  }

  function leave(position) {
    if (busy) return;
    notify("");
    move(position);
  }

  function forward() {
    if (busy) return;
    if (!task.complete()) return void (part("hint").textContent = "Please answer every question.");
    if (!turn.answers) save();
    leave(turn.position + 1);
  }

  const back = () => turn?.position > 1 && leave(turn.position - 1);
  const start = () => (turn ? screen(turn.done ? "end" : "ev-task") : move(Infinity));

  // A page that was left open may be asking what the rater has since answered somewhere else.
  async function catchUp() {
    const shown = turn;
    if (document.hidden || !shown || shown.done || shown.answers || busy) return;
    const { rated } = await call("progress", "GET").catch(() => ({ rated: 0 }));
    if (rated >= shown.position && shown === turn && !busy) move(Infinity);
  }

  part("next").addEventListener("click", forward);
  part("back").addEventListener("click", back);
  part("review").addEventListener("click", back);
  part("latest").addEventListener("click", () => leave(Infinity));
  part("help").addEventListener("click", () => screen("welcome"));
  part("start").addEventListener("click", start);
  part("ev-task").addEventListener("change", () => {
    part("hint").textContent = "";
    if (turn.answers) save();
    else keepDraft();
  });
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.defaultPrevented) return;
    const reading = !part("welcome").hidden;
    if (reading && event.key === "Enter" && !event.target.closest("button, a")) start();
    else if (!reading && event.key.toLowerCase() === "b" && !task.zoom.open) back();
  });
  document.addEventListener("visibilitychange", catchUp);
  window.addEventListener("focus", catchUp);
  window.addEventListener("beforeunload", (event) => unsaved > 0 && event.preventDefault());

  if (part("welcome").hidden || history.state?.ticket) move(Infinity);
})();
