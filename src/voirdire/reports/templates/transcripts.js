"use strict";
// Users' text only ever reaches the page as text nodes.
// The address holds the filter, the search and what is open, so a reload, Back or a link shows the same.
const PAGE = 15;
const ADDRESS = "#transcripts?";
const byId = (id) => document.getElementById(id);
const { counts, transcripts } = JSON.parse(byId("data").textContent);
const [filter, search, list, more] = ["filter", "search", "list", "more"].map(byId);
const SIGNS = { resolved: ["good", "✓"], unresolved: ["bad", "✕"], unscored: ["open", "?"] };
const searchable = new Map();
let matches = [];
let opened = new Set();
let isPair = false;

const number = (n) => n.toLocaleString("en");
const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.filter(Boolean));
  return element;
}

function textOf(transcript) {
  if (!searchable.has(transcript)) {
    const said = transcript.turns.flatMap((turn) => [...turn.lines.map(([, text]) => text), ...(turn.remarks ?? [])]);
    searchable.set(transcript, [transcript.id, ...transcript.verdicts, ...said].join("\n").toLowerCase());
  }
  return searchable.get(transcript);
}

function lineView([who, text]) {
  const body = make("span", "text", text);
  body.dir = "auto";
  return make("p", `line ${who}`, make("span", "who", who === "cut" ? "" : who), body);
}

function turnView(turn, failing) {
  const title = make("h4", "", turn.number ? `Turn ${turn.number}` : "Before turn 1");
  if (failing) title.append(" ", make("span", "tag bad", "▶ first failing turn"));
  const score = turn.score !== undefined && make("p", "note", `Meets ${Math.round(turn.score * 100)}% of the criteria`);
  const remarks = (turn.remarks ?? []).map((remark) => make("p", "remark", remark));
  const said = make("div", "", title, ...turn.lines.map(lineView));
  return make("div", failing ? "turn failing" : "turn", said, make("div", "beside-turn", score, ...remarks));
}

function bodyView(transcript) {
  const body = make("div", "body", ...transcript.verdicts.map((verdict) => make("p", "verdict", verdict)));
  let previous = 0;
  for (const turn of transcript.turns) {
    const skipped = turn.number - previous - 1;
    if (skipped > 0) body.append(make("p", "note", `${counted(skipped, "turn")} left out`));
    body.append(turnView(turn, turn.number === transcript.failing_turn));
    previous = turn.number;
  }
  if (transcript.command) body.append(make("p", "note", "To print it whole: ", make("code", "command", transcript.command)));
  return body;
}

function transcriptView(transcript) {
  const [tone, sign] = SIGNS[transcript.outcome] ?? [];
  const opening = transcript.turns.flatMap((turn) => turn.lines).find(([who]) => who === "user");
  const summary = make(
    "summary",
    "",
    make("bdi", "id", transcript.id),
    make("span", "", tone && make("span", `tag ${tone}`, make("i", "", sign), transcript.outcome)),
    make("bdi", "opening", opening?.[1].slice(0, 200)),
    make("span", "marks", [...transcript.marks, counted(transcript.turn_count, "turn")].join(" · ")),
  );
  const details = make("details", "", summary);
  const fill = () => details.children.length > 1 || details.append(bodyView(transcript));
  details.open = isPair || opened.has(transcript.key);
  if (details.open) fill();
  summary.addEventListener("click", () => {
    fill();
    opened[details.open ? "delete" : "add"](transcript.key);
    history.replaceState(null, "", address());
  });
  return details;
}

function show(size) {
  list.append(...matches.slice(list.children.length, size).map(transcriptView));
  more.hidden = list.children.length >= matches.length;
}

function refresh() {
  const count = counts.find((each) => each.key === filter.value);
  const held = count ? transcripts.filter((each) => each.counts.includes(count.key)) : transcripts;
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  matches = held.filter((each) => words.every((word) => textOf(each).includes(word)));
  const sampled = count && held.length < count.total;
  const size = sampled
    ? `${number(held.length)} of these ${number(count.total)} conversations in this page`
    : counted(held.length, "conversation");
  let found = words.length ? `Found in ${number(matches.length)} of ${size}.` : `${size}.`;
  if (isPair) {
    matches = ["resolved", "unresolved"].flatMap((outcome) => matches.find((each) => each.outcome === outcome) ?? []);
    found = `A repeat that passed and one that failed, of ${size}.`;
  }
  byId("found").textContent = found;
  list.classList.toggle("pair", isPair);
  list.replaceChildren();
  show(Math.max(PAGE, matches.findLastIndex((each) => opened.has(each.key)) + 1));
}

function address() {
  const state = [["show", filter.value], ["search", search.value], ["pair", isPair ? "1" : ""]];
  const open = [...opened].map((key) => ["open", key]);
  return ADDRESS + new URLSearchParams([...state, ...open].filter(([, value]) => value));
}

function followAddress() {
  const isOurs = location.hash.startsWith(ADDRESS);
  const state = new URLSearchParams(isOurs ? location.hash.slice(ADDRESS.length) : "");
  filter.value = counts.some((each) => each.key === state.get("show")) ? state.get("show") : "";
  search.value = state.get("search") ?? "";
  opened = new Set(state.getAll("open"));
  isPair = state.has("pair");
  refresh();
  if (isOurs) ((!isPair && list.querySelector("details[open]")) || byId("transcripts")).scrollIntoView();
}

function change(record) {
  opened.clear();
  isPair = false;
  history[record](null, "", address());
  refresh();
}

for (const run of new Set(counts.map((count) => count.run))) {
  const options = counts
    .filter((count) => count.run === run)
    .map((count) => new Option(`${count.label} (${number(count.total)})`, count.key));
  filter.append(Object.assign(make("optgroup", "", ...options), { label: run }));
}
document.addEventListener("click", (event) => {
  // A link to where the page already is changes no address.
  if (event.target.closest("a")?.hash === location.hash) followAddress();
});
addEventListener("hashchange", followAddress);
filter.addEventListener("change", () => change("pushState"));
search.addEventListener("input", () => change("replaceState"));
more.addEventListener("click", () => show(list.children.length + PAGE));
followAddress();
