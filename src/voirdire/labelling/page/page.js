// Start the page, and join its buttons and keys to what they do.
import { $, all, isLead, screen } from "./dom.js";
import { draftedItems, rememberedName, rememberName } from "./drafts.js";
import { pause } from "./guard.js";
import { keyOf } from "./keys.js";
import { moveInList, showMine } from "./mine.js";
import { showOverview } from "./overview.js";
import { toggleGuideline } from "./panel.js";
import { toggleFolding, toggleRaw } from "./transcript.js";
import { welcome } from "./welcome.js";
import * as work from "./work.js";

const HOLD_EVERY_MS = 10000;

const ACTIONS = {
  back: () => work.step(-1),
  resume: work.resume,
  mine: () => work.isSaving() || showMine(work.name, work.open),
  overview: () => !isLead || work.isSaving() || showOverview(work.open),
  rename: () => work.isSaving() || welcome(start),
  save: work.save,
  discard: work.discard,
  keep: work.keepSaved,
  replace: work.replaceSaved,
  fold: toggleFolding,
  raw: toggleRaw,
};

// The server gives no choice one of these letters.
const ANYWHERE = { z: ACTIONS.back, m: ACTIONS.mine, o: ACTIONS.overview, Escape: ACTIONS.resume };
const KEYS = {
  work: {
    x: () => work.step(1),
    j: (event) => work.moveMark(1, event.shiftKey),
    k: (event) => work.moveMark(-1, event.shiftKey),
    c: () => $("note").focus(),
    f: toggleFolding,
    r: toggleRaw,
    g: toggleGuideline,
    ArrowLeft: () => work.moveQuestion(-1),
    ArrowRight: () => work.moveQuestion(1),
    Enter: work.save,
  },
  mine: { j: () => moveInList(1), k: () => moveInList(-1), ArrowDown: () => moveInList(1), ArrowUp: () => moveInList(-1) },
};
const MAY_REPEAT = ["j", "k", "ArrowUp", "ArrowDown"];

function whileTyping(event) {
  if (event.isComposing) return;
  if (event.key === "Escape" && screen() === "work") $("reading").focus({ preventScroll: true });
  if (event.key === "Escape" && screen() === "mine") moveInList(0);
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target === $("note")) work.save();
}

function onKey(event) {
  if (!screen() || screen() === "welcome") return;
  if (event.target.matches("textarea, input")) return whileTyping(event);
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = keyOf(event);
  if (key === "Enter" && event.target.matches("button, summary")) return;
  const choice = screen() === "work" && work.currentChoices().find((it) => it.key === key);
  const action = choice ? () => work.choose(null, choice.id) : { ...ANYWHERE, ...KEYS[screen()] }[key];
  // Someone who types words outside the note must not vote with every Y, N and U among them.
  if (!action) return /^[a-z]$/.test(key) && pause();
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.includes(key)) action(event);
}

async function start(name) {
  work.setName(name);
  rememberName(name);
  const [item] = draftedItems(name);
  if (item === undefined || !(await work.open({ item }))) await work.open();
}

function holdWhileActive() {
  let isActive = false;
  for (const type of ["keydown", "pointermove", "pointerdown", "scroll"]) {
    addEventListener(type, () => (isActive = true), { capture: true, passive: true });
  }
  setInterval(() => {
    if (isActive) work.hold();
    isActive = false;
  }, HOLD_EVERY_MS);
}

document.addEventListener("keydown", onKey);
$("note").oninput = work.noteChanged;
for (const button of all("[data-action]")) {
  button.onclick = (event) => {
    // After a click with the mouse, Enter must save, and not press this button again.
    if (event.detail) $("reading").focus({ preventScroll: true });
    ACTIONS[button.dataset.action]();
  };
}
holdWhileActive();
if (rememberedName()) start(rememberedName());
else welcome(start);
