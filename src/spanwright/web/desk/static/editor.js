// The open document's text: the selection, the mark in focus, and the panels beside it.

import { count, element, fill, find, quiet } from "../../static/dom.js";
import { TextView } from "../../static/text.js";
import { say } from "../../static/words.js";
import { Sheet } from "./sheet.js";
import { inLanguage } from "./words.js";

const view = new TextView(find("#text"), find("#scroller"));
let opened = null;
let focused = null;
let position = null; // where the last selection or focus began
export let sheet = null;
export let isOriginal = false;

// Show a document. If it is the same one again, the focus stays where a mark still is.
export function show(shown, original = isOriginal) {
  const isSame = shown && shown.number === opened?.number;
  const place = isSame ? target() && sheet.forServer(target()).start : null;
  [opened, isOriginal] = [shown, Boolean(isSame && original)];
  sheet = new Sheet(shown ?? { text: "", marks: [] }, isOriginal);
  view.show(sheet.content, sheet.marks, markAttributes);
  if (!isSame) {
    position = null;
    find("#scroller").scrollTop = find("#lists").scrollTop = 0;
  }
  showLists();
  focus(place === null ? null : (marks().find((mark) => sheet.forServer(mark).start === place) ?? null));
}

const marks = () => sheet.marks.filter((mark) => mark.type !== "heading");

const markAttributes = (mark) => ({
  class: mark.type,
  "data-about": inLanguage(mark.about),
  title: mark.type === "mask" ? `${mark.words} → ${mark.shown || say("cut")}` : inLanguage(mark.about),
  onclick: () => mark.type !== "heading" && getSelection().isCollapsed && focus(mark),
});

function focus(mark) {
  focused = mark;
  position = mark?.start ?? position;
  view.deselect();
  view.showFocus(mark);
  showInspector();
}

document.addEventListener("selectionchange", () => {
  const range = sheet && view.selection();
  if (range) {
    [focused, position] = [null, range.start];
    view.showFocus(null);
  }
  if (sheet) showInspector();
});

// The selection, or else the mark in focus.
export const target = () => sheet && (view.selection() ?? focused);

export function person() {
  const mark = target();
  const has = ({ names, mask }) =>
    names.some(([key]) => key === mark?.key) && (mask === null) === (mark.type !== "mask");
  const bearers = opened?.people.filter(has) ?? []; // Mr and Ms Ellison share a name.
  return bearers.find(({ mask }) => mask === mark.shown) ?? bearers[0] ?? null;
}

export const clear = () => focus(null);

// Go to the next mark in a direction that is wanted, and round at the end.
export function moveByMark(direction, isWanted = () => true) {
  const all = direction > 0 ? marks() : marks().reverse();
  const from = position ?? -1;
  const ahead = focused
    ? all.slice(all.indexOf(focused) + 1)
    : all.filter(({ start }) => direction * (start - from) > 0);
  focus(ahead.find(isWanted) ?? all.find(isWanted) ?? null);
}

function select(range) {
  if (!range) return;
  focus(null);
  position = range.start;
  view.select(range);
}

export const moveByWord = (direction) => select(view.tokenBeside(target(), direction, position));

export function moveByLine(direction) {
  const range = target();
  if (range) select(view.tokenOnNextLine(range, direction));
  else moveByWord(direction);
}

export function moveEnd(direction) {
  const range = target();
  if (range) select(sheet.content.withEdgeMoved(range, "end", direction));
  else moveByWord(direction);
}

const ACTIONS_FOR = {
  selection: { mask: "M" },
  doubt: { mask: "M", dismiss: "X" },
  kept: { mask: "M" },
  mask: { keepHere: "X", keep: "⇧X", replace: "C" },
};

function showInspector() {
  const range = target();
  if (!range) return fill(find("#inspector"), element("h2", {}, say("nothingSelected")), quiet(say("howTo")));
  const someone = person();
  const actions = { ...ACTIONS_FOR[range.type ?? "selection"], ...(someone && { role: "R", merge: "G" }) };
  if (someone?.names.length > 1) actions.split = "S";
  const facts = [range.about, someone?.role].filter(Boolean).map(inLanguage);
  const becomes = range.type === "mask" && ` → ${range.shown || say("cut")}`;
  const button = ([name, key]) => element("button", { "data-do": name }, say(name), element("kbd", {}, key));
  fill(
    find("#inspector"),
    element("p", { class: "mention clipped" }, sheet.wordsOf(range), becomes),
    element("p", { class: "quiet clipped" }, facts.join(" · ")),
    element("div", { class: "actions" }, Object.entries(actions).map(button)),
  );
}

function showLists() {
  const row = (kind, keys, ...cells) =>
    element(
      "button",
      { class: `item ${kind}`, tabindex: -1, onclick: () => moveByMark(1, (mark) => keys.includes(mark.key)) },
      cells.map((cell) => element("span", { class: "clipped", title: cell }, cell)),
    );
  const doubts = [...new Map(sheet.marks.filter(({ type }) => type === "doubt").map((each) => [each.key, each]))]
    .map(([, mark]) => mark)
    .sort((one, other) => (other.score ?? 0.3) - (one.score ?? 0.3));
  const people = opened?.people ?? [];
  fill(
    find("#lists"),
    element("h2", {}, say("doubts", count(doubts.length)), element("kbd", {}, "D")),
    doubts.map((mark) => row("doubt", [mark.key], mark.words, inLanguage(mark.about))),
    element("h2", {}, say("people", count(people.length))),
    people.map(({ names, mask, role }) =>
      row(
        mask === null ? "person kept" : "person",
        names.map(([key]) => key),
        namesOf({ names }),
        mask ?? say("stays"),
        role ? inLanguage(role) : say("noRole"),
      ),
    ),
  );
}

export const namesOf = ({ names }) => names.map(([, name]) => name).join(" / ");
