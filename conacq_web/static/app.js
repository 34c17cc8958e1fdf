"use strict";
const $ = (selector) => document.querySelector(selector);
const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

// A long step: show its time, and load its result when it ends.
async function watch() {
  const { seconds } = await (await fetch("state")).json();
  if (seconds === null) return location.reload();
  $("#seconds").textContent = `${seconds} s`;
  setTimeout(watch, 250);
}
if ($("#busy")) watch();

$("[data-print]")?.addEventListener("click", () => print());

const drop = $(".drop");
if (drop) {
  addEventListener("dragover", (event) => (event.preventDefault(), drop.classList.add("over")));
  addEventListener("dragleave", () => drop.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    drop.file.files = event.dataTransfer.files;
    drop.requestSubmit();
  });
}

// Edits go to the server one after another, since each names the revision that the last one made.
let saved = Promise.resolve();
let waiting = 0;

function save(cells, rows) {
  waiting += 1;
  saved = saved.then(async () => {
    const fields = { action: "edit", revision: $("[name=revision]").value, cells: JSON.stringify(cells) };
    const answer = await (await fetch("roster", { method: "POST", body: new URLSearchParams(fields) })).json();
    if (answer.reload) return location.reload();
    for (const field of $$("[name=revision]")) field.value = answer.revision;
    if (answer.problem || waiting === 1) tell(answer.problem);
    if (waiting === 1) show(answer, rows);
  }).catch(() => tell("That change was not saved, since conacq does not answer. Start it again, and reload."))
    .finally(() => (waiting -= 1));
}

function tell(problem) {
  $("#problem").textContent = problem;
  $("#problem").hidden = !problem;
}

function show({ texts, typed, cells, shares, codes, html }, rows) {
  $(".notice[role=status]")?.remove();
  const faulty = new Set(cells.map(String));
  rows.forEach((inputs, p) => {
    inputs.forEach((input, d) => {
      const isBeingTyped = input === document.activeElement && input.value !== input.defaultValue;
      if (!isBeingTyped && input.value !== texts[p][d]) input.value = input.defaultValue = texts[p][d];
      const place = codes.indexOf(texts[p][d]);
      input.dataset.code = place < 0 ? texts[p][d] : place % 5;
      input.parentNode.classList.toggle("typed", Boolean(typed[p][d]));
      input.parentNode.classList.toggle("fault", faulty.has(`${p},${d}`));
      input.parentNode.classList.remove("changed");
    });
    $$(".share", inputs[0].closest("tr")).forEach((cell, k) => (cell.textContent = shares[k][p]));
  });
  for (const [id, markup] of Object.entries(html)) document.getElementById(id).innerHTML = markup;
}

// A form or a download waits for the edits before it.
addEventListener("submit", (event) => {
  if (!waiting) return;
  event.preventDefault();
  saved.then(() => event.target.requestSubmit(event.submitter));
});
addEventListener("click", (event) => {
  if (!waiting || !event.target.href) return;
  event.preventDefault();
  saved.then(() => event.target.click());
});

// The keys and the pasting of a spreadsheet.
for (const table of $$("[data-keys]")) {
  const rows = $$("tr", table).map((row) => $$("input", row)).filter((inputs) => inputs.length);
  const places = new Map(rows.flatMap((inputs, p) => inputs.map((input, d) => [input, [p, d]])));
  let current = rows[0][0];

  const put = (cells) => {
    for (const [p, d, text] of cells) rows[p][d].value = rows[p][d].defaultValue = text;
    if (table.id === "roster") save(cells, rows);
  };
  const commit = (input) => input.value !== input.defaultValue && put([[...places.get(input), input.value]]);

  table.addEventListener("focusin", ({ target }) => {
    current.tabIndex = -1;
    (current = target).tabIndex = 0;
    target.select();
  });
  table.addEventListener("focusout", ({ target }) => commit(target));
  table.addEventListener("keydown", (event) => {
    const input = event.target;
    const [p, d] = places.get(input);
    const isTyping = input.value !== input.defaultValue;
    const back = event.shiftKey ? -1 : 1;
    const moves = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Enter: [back, 0], Tab: [0, back] };
    const move = moves[event.key] ?? (!isTyping && { Home: [0, -d], End: [0, rows[p].length - 1 - d] }[event.key]);
    const next = move && rows[p + move[0]]?.[d + move[1]];
    if (event.key === "Tab" && !next) return;
    if (move) (commit(input), next?.focus());
    else if (event.key === "Escape") ((input.value = input.defaultValue), input.select());
    else if (event.key === "Delete" && !isTyping) put([[p, d, ""]]);
    else if (event.key === "z" && (event.ctrlKey || event.metaKey) && !isTyping) $("#undo")?.click();
    else return;
    event.preventDefault();
  });
  table.addEventListener("paste", (event) => {
    const [p, d] = places.get(event.target);
    const lines = event.clipboardData.getData("text").replace(/\r?\n$/, "").split(/\r?\n/);
    const cells = lines.flatMap((line, i) => line.split("\t").map((text, j) => [p + i, d + j, text]));
    event.preventDefault();
    put(cells.filter(([row, column]) => rows[row]?.[column]));
  });
}
