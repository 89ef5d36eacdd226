// Editing the open document: the selection, the span in focus, and the panels beside the text.

import { count, element, fill, find, quiet, tell } from "../../static/dom.js";
import { TextView } from "../../static/text.js";
import { overlap } from "../../static/tokens.js";
import { say } from "../../static/words.js";
import { BY_HAND } from "./draft.js";
import { chip, project, styleOf } from "./project.js";

const view = new TextView(find("#text"), find("#scroller"));
let draft = null;
let focused = null;
let position = null; // where the last selection or focus began

export function edit(opened) {
  draft = opened;
  position = null;
  find("#scroller").scrollTop = 0;
  find("#entities").scrollTop = 0;
  redraw(null);
}

export function redraw(span = focused) {
  if (draft) view.show(draft.content, draft.spans, markAttributes, draft.italics);
  showEntities();
  focus(span);
}

const markAttributes = (span) => ({
  class: `${styleOf(span.label)} ${span.hint ? "hint" : ""}`,
  "data-label": span.hint ? `${span.label}?` : span.label,
  title: describe(span),
  onclick: () => getSelection().isCollapsed && focus(span),
});

function focus(span) {
  focused = span;
  position = span?.start ?? position;
  view.deselect();
  view.showFocus(span);
  showInspector();
}

const selection = () => draft && view.selection();

function moveTo(range) {
  if (!range) return;
  const span = draft.spanAt(range);
  focus(span);
  position = range.start;
  if (!span) view.select(range);
}

document.addEventListener("selectionchange", () => {
  const range = selection();
  if (range) {
    [focused, position] = [null, range.start];
    view.showFocus(null);
  }
  showInspector();
});

export const target = () => selection() ?? focused;

export function applyLabel(label, range = target()) {
  if (!label) return;
  if (!range) tell(say("selectFirst"));
  else redraw(draft.put(range, label));
}

export function takeHint() {
  if (focused?.hint) applyLabel(focused.label);
}

export function applyEverywhere() {
  if (!focused) return tell(say("focusFirst"));
  const { start } = focused;
  tell(say("appliedTo", draft.putEverywhere(focused)));
  redraw(draft.spans.find((span) => span.start === start) ?? null);
}

export function remove() {
  const range = target();
  if (range && draft.remove((span) => overlap(span, range))) redraw(null);
}

export function removeEverywhere() {
  if (!focused) return tell(say("focusFirst"));
  const { text, label } = focused;
  const removed = draft.remove((span) => span.text === text && span.label === label);
  tell(say("removedFrom", removed));
  redraw(null);
}

export const undo = () => redraw(draft.undo());
export const redo = () => redraw(draft.redo());
export const clear = () => focus(null);

export function moveBySpan(direction) {
  const from = position ?? view.firstTokenInSight().start - 1;
  const { spans } = draft;
  const next =
    direction > 0 ? spans.find(({ start }) => start > from) : spans.findLast(({ start }) => start < from);
  focus(next ?? spans.at(direction > 0 ? 0 : -1) ?? null);
}

export const moveByWord = (direction) => moveTo(view.tokenBeside(target(), direction, position));

export function moveByLine(direction) {
  const range = target();
  if (range) moveTo(view.tokenOnNextLine(range, direction));
  else moveByWord(direction);
}

// Move the "start" or the "end" of the selection, or of the span in focus, by one word.
export function moveEdge(edge, direction) {
  const range = target();
  if (!range) return moveByWord(direction);
  const moved = draft.content.withEdgeMoved(range, edge, direction);
  if (!moved) return;
  if (range !== focused) return view.select(moved);
  const resized = draft.resize(focused, moved);
  if (resized) redraw(resized);
  else tell(say("neighbourInTheWay"));
}

// Go to the next occurrence that is whole words, or to any if none is. Returns whether there is one.
export function findNext(words) {
  const all = draft.content.occurrences(words);
  const whole = all.filter((range) => draft.content.isWhole(range));
  const found = whole.length ? whole : all;
  const next = found.find(({ start }) => start > (position ?? -1)) ?? found[0];
  moveTo(next);
  tell(next ? say("match", found.indexOf(next) + 1, found.length) : say("notFound"));
  return Boolean(next);
}

function origin({ source }) {
  if (source === BY_HAND) return say("byHand");
  if (source === "repeat") return say("repeated");
  return project.learners.includes(source) ? say("model") : source && say("matchedBy", source);
}

const score = (span) => (span.score === null ? "" : span.score.toFixed(2));
const describe = (span) => [span.label, origin(span), score(span)].filter(Boolean).join(" · ");

function action(words, key, run) {
  return element("button", { onclick: run }, say(words), element("kbd", {}, key));
}

function showInspector() {
  const range = selection();
  const panel = find("#inspector");
  if (focused) {
    const facts = [score(focused) && say("score", score(focused)), origin(focused)]
      .filter(Boolean)
      .join(" · ");
    fill(
      panel,
      element("p", { class: "mention clipped" }, focused.text),
      element(
        "p",
        { class: "clipped", title: facts },
        chip(focused.label),
        " ",
        element("span", { class: "quiet" }, facts),
      ),
      element(
        "div",
        { class: "actions" },
        focused.hint ? action("take", "Y", takeHint) : action("remove", "X", remove),
        action("everywhere", "A", applyEverywhere),
      ),
    );
  } else if (range) {
    const mention = element("p", { class: "mention clipped" }, draft.content.slice(range));
    fill(panel, mention, quiet(say(project.labels.length ? "pressKey" : "pressL")));
  } else {
    fill(
      panel,
      element("h2", {}, say("nothingSelected")),
      quiet(say(project.labels.length ? "howTo" : "pressL")),
    );
  }
}

// One row for each name, with its least certain mention.
function showEntities() {
  const byName = new Map();
  for (const span of draft?.spans ?? []) {
    const name = JSON.stringify([span.hint, span.label, span.text]);
    byName.set(name, [...(byName.get(name) ?? []), span]);
  }
  const groups = [...byName.values()];
  const row = (mentions) => {
    const weakest = mentions.reduce((low, span) => ((span.score ?? 1) < (low.score ?? 1) ? span : low));
    const next = () => focus(mentions[(mentions.indexOf(focused) + 1) % mentions.length]);
    return element(
      "button",
      { class: "entity", tabindex: -1, onclick: next },
      element("span", { class: "clipped" }, weakest.text),
      element("span", { class: "quiet" }, mentions.length > 1 && `×${mentions.length}`),
      element("span", { class: "clipped quiet" }, chip(weakest.label), " ", origin(weakest)),
      element("span", { class: (weakest.score ?? 1) < 0.7 ? "unsure" : "quiet" }, score(weakest)),
    );
  };
  const hints = groups.filter(([span]) => span.hint);
  const kept = groups.filter(([span]) => !span.hint);
  find("#entities-title").textContent = say("entities", count(kept.flat().length));
  fill(find("#entities"), kept.map(row), hints.length > 0 && element("h3", {}, say("hints")), hints.map(row));
}
