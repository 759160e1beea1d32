// Shows one card at a time. The next shows only once the server has the verdict on its disk.
"use strict";

const { token, count, given } = JSON.parse(document.body.dataset.state);
const [card, done, note, status, tally] = ["card", "done", "note", "status", "tally"]
  .map((id) => document.getElementById(id));
const ANSWERS = { c: "confirmed", r: "refuted", s: "skipped", u: "undo" };
const WORDS = { confirmed: "Confirmed", refuted: "Refuted", skipped: "Skipped" };
const FETCHED_AHEAD = 3;

const answered = new Map(given); // by the candidate's number, the latest last
const notes = new Map();
const cards = new Map();
let current = null;
let queue = Promise.resolve();
let failures = 0;

async function ask(path, options) {
  const answer = await fetch(`candidates/${path}`, { ...options, headers: { "X-Review-Token": token } })
    .catch(() => { throw new Error("The review does not answer. Is the command still running?"); });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.text();
}

function cardOf(number) {
  if (!cards.has(number)) {
    cards.set(number, ask(number));
    cards.get(number).catch(() => cards.delete(number));
  }
  return cards.get(number);
}

function openAfter(number) {
  do number += 1; while (answered.has(number));
  return number;
}

async function show(number) {
  current = null; // no verdict may go to a card that is not on the screen
  card.innerHTML = number < count ? await cardOf(number) : "";
  current = card.dataset.number = number;
  for (const link of card.querySelectorAll("a")) link.target = "_blank";
  card.parentElement.scrollTop = 0;
  done.hidden = number < count;
  note.value = notes.get(number) ?? "";
  const total = (verdict) => [...answered.values()].filter((each) => each === verdict).length;
  tally.textContent = Object.keys(WORDS).map((verdict) => `${total(verdict)} ${verdict}`)
    .concat(`${(count - answered.size).toLocaleString("en")} left`).join(" · ");
  fetchAhead(number).catch(() => {}); // it fails again, and says so, when the card is needed
}

async function fetchAhead(number) {
  for (let step = 0; step < FETCHED_AHEAD && (number = openAfter(number)) < count; step++) {
    await cardOf(number);
  }
}

function say(text, kind = "") {
  status.textContent = text;
  status.className = kind;
}

async function undo() {
  if (!answered.size) return say("There is nothing to undo.");
  const [number, verdict] = [...answered].at(-1);
  if (verdict !== "skipped") await ask(`${number}/undo`, { method: "POST" });
  answered.delete(number);
  say(`Undone: this was ${verdict}.`);
  await show(number);
}

async function answer(verdict) {
  if (verdict === "undo") return undo();
  if (current === null) return show(openAfter(-1));
  if (current >= count) return;
  if (verdict !== "skipped") await ask(`${current}/${verdict}`, { method: "POST", body: note.value });
  answered.set(current, verdict);
  notes.set(current, note.value);
  say(`${WORDS[verdict]}: ${card.querySelector("h1").textContent}`, verdict);
  await show(openAfter(current));
}

// Keys that were typed ahead of a failure were meant for later cards, so they are dropped.
function inTurn(step) {
  const failuresBefore = failures;
  queue = queue.then(() => failures === failuresBefore && step()).catch((error) => {
    failures += 1;
    say(error.message, "failed");
  });
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target === note) {
    if (key === "enter" || key === "escape") note.blur();
  } else if (key === "n") {
    event.preventDefault();
    note.focus();
  } else if (key === "o") {
    document.getElementById("open")?.click();
  } else if (key in ANSWERS && !event.repeat) { // a key held down must not judge unread cards
    inTurn(() => answer(ANSWERS[key]));
  }
});

for (const button of document.querySelectorAll("[data-key]")) {
  button.addEventListener("click", () => inTurn(() => answer(ANSWERS[button.dataset.key])));
}
inTurn(() => show(openAfter(-1)));
