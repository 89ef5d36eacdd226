// The list of documents, with its search and its states.

import { call, showProblem } from "../../static/api.js";
import { count, element, fill, find, quiet } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { inLanguage } from "./words.js";

const STATES = ["waiting", "approved", "withheld", "failed"];
const PAGE = 100;
let [state, limit] = ["waiting", PAGE];
let [asked, drawn] = [0, ""];
let openNumber = null;
export let queue = null;

export async function refresh() {
  const request = ++asked;
  const search = find("#search").value.trim();
  const answer = await call("GET", `queue?${new URLSearchParams({ state, search, limit })}`);
  if (request !== asked) return answer;
  if (answer.problem && String(answer.problem) !== String(queue?.problem)) showProblem(inLanguage(answer.problem));
  queue = answer;
  draw();
  return answer;
}

// The number of the first document that the search finds: in the listed state, or else in another.
export async function firstFound() {
  const { rows, counts } = await refresh();
  const other = STATES.find((name) => counts[name]);
  return (rows[0] ?? (other && (await list(other)).rows[0]))?.number;
}

export function markOpen(number) {
  openNumber = number;
  draw();
  find("#rows [aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

// The number of the document that is listed above or below the open one.
export function neighbour(direction) {
  const index = queue.rows.findIndex(({ number }) => number === openNumber);
  return queue.rows[index < 0 ? 0 : index + direction]?.number;
}

function list(name) {
  [state, limit] = [name, PAGE];
  find("#rows").scrollTop = 0;
  return refresh();
}

export const listNextState = () => list(STATES[(STATES.indexOf(state) + 1) % STATES.length]);

export const cautionBadges = ({ cautions }) =>
  cautions.map((caution) => element("span", { class: "badge caution" }, inLanguage(caution)));

function row(each) {
  const doubts = each.doubts === null ? say("unread") : say(each.doubts ? "toCheck" : "noDoubts", each.doubts);
  return element(
    "button",
    { class: "row", tabindex: -1, "data-open": each.number, "aria-current": each.number === openNumber },
    element("span", { class: "name" }, each.name),
    element(
      "span",
      { class: "facts" },
      cautionBadges(each),
      each.lapse && element("span", { class: "badge unsaved" }, say("again")),
      each.state === "waiting" && element("span", { class: "quiet" }, doubts),
    ),
  );
}

export function draw() {
  // A row that is replaced between the press and the release of the mouse would lose the click.
  const wanted = JSON.stringify([queue, state, openNumber, say("title")]);
  if (!queue || wanted === drawn) return;
  drawn = wanted;
  const tab = (name) =>
    element(
      "button",
      { "aria-pressed": String(name === state), "data-state": name, onclick: () => list(name) },
      element("strong", {}, count(queue.counts[name])),
      say(name),
    );
  const more = () => ((limit += 5 * PAGE), refresh());
  fill(find("#states"), STATES.map(tab));
  fill(
    find("#rows"),
    queue.rows.length ? queue.rows.map(row) : quiet(say("noRows")),
    queue.more > 0 && element("button", { class: "plain", onclick: more }, say("showMore", count(queue.more))),
  );
  const notes = [
    queue.unread && say("reading", count(queue.unread)),
    queue.other_files && say("otherFiles", queue.output, count(queue.other_files)),
  ];
  find("#status").textContent = notes.filter(Boolean).join(" · ");
}

find("#search").addEventListener("input", () => list(state));
