// The labelling tab: what each key and button does.

import { count, find } from "../../static/dom.js";
import { isComposing, onShortcut, showKeys } from "../../static/keys.js";
import { say } from "../../static/words.js";
import * as documents from "./documents.js";
import { draft, gate } from "./documents.js";
import * as editor from "./editor.js";
import { LABEL_KEYS, chooseLabel, showLabels } from "./labels.js";
import { changes, project } from "./project.js";

// Finding. While its box shows, Enter goes to the next match; any other action closes the box.

const findForm = find("#find-form");

function showFinding(isOn) {
  findForm.hidden = !isOn;
  find("#label").classList.toggle("finding", isOn);
  if (isOn) find("#find").select();
  else if (document.activeElement === find("#find")) find("#scroller").focus();
}

function findNext() {
  const words = find("#find").value.trim();
  find("#scroller").focus();
  if (!words || !editor.findNext(words)) find("#find").select();
}

findForm.addEventListener("submit", (event) => {
  event.preventDefault();
  findNext();
});
findForm.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !isComposing(event)) showFinding(false);
});

function enter() {
  if (!findForm.hidden) findNext();
  else perform(documents.isOnlyViewed() ? "resume" : "accept");
}

function discard() {
  draft.discard();
  editor.redraw(null);
  gate.hold(); // another button moves under the pointer
}

// Each action: its keys, and what it does. The help lists those with keys, in this order.
const ACTIONS = {
  accept: [["Enter"], () => (project.labels.length ? gate.decide(documents.accept) : chooseLabel())],
  skip: [["S"], () => gate.decide(documents.skip)],
  back: [["B"], () => gate.run(documents.back)],
  resume: [["N"], () => gate.run(() => documents.openNext().finally(() => gate.hold()))],
  discard: [[], discard],
  chooseLabel: [["L"], chooseLabel],
  nextSpan: [["J"], () => editor.moveBySpan(1)],
  previousSpan: [["K"], () => editor.moveBySpan(-1)],
  take: [["Y"], editor.takeHint],
  everywhere: [["A"], editor.applyEverywhere],
  remove: [["X", "Delete", "Backspace"], editor.remove],
  removeEverywhere: [["Shift+X", "Shift+Delete"], editor.removeEverywhere],
  undo: [["Z", "Ctrl+Z"], editor.undo],
  redo: [["Shift+Z", "Ctrl+Shift+Z", "Ctrl+Y"], editor.redo],
  nextWord: [["→"], () => editor.moveByWord(1)],
  previousWord: [["←"], () => editor.moveByWord(-1)],
  nextLine: [["↓"], () => editor.moveByLine(1)],
  previousLine: [["↑"], () => editor.moveByLine(-1)],
  endLater: [["Shift+→"], () => editor.moveEdge("end", 1)],
  endEarlier: [["Shift+←"], () => editor.moveEdge("end", -1)],
  startEarlier: [["["], () => editor.moveEdge("start", -1)],
  startLater: [["]"], () => editor.moveEdge("start", 1)],
  find: [["F"], () => showFinding(true)],
  clear: [["Escape"], editor.clear],
  retrain: [["R"], () => find("#retrain").click()],
  help: [["?"], showHelp],
};
const WITHOUT_DOCUMENT = ["back", "chooseLabel", "retrain", "help"];
const DECISIONS = ["accept", "skip"];
const REPEATING = /Span|Word|Line|Later|Earlier|do$/;

function showHelp() {
  const rows = Object.entries(ACTIONS).map(([name, [keys]]) => [keys, say(name)]);
  showKeys([[["1", "2…"], say("labelKeys")], ...rows]);
}

// The user has turned to the document itself.
function engage() {
  showFinding(false);
  gate.release();
}

function perform(name) {
  if (gate.busy || !(draft || WITHOUT_DOCUMENT.includes(name))) return;
  if (DECISIONS.includes(name)) showFinding(false);
  else engage();
  ACTIONS[name][1]();
}

onShortcut((key, isRepeat) => {
  if (find("#label").hidden) return false;
  const name = Object.keys(ACTIONS).find((each) => ACTIONS[each][0].includes(key));
  const label = project.labels[LABEL_KEYS.indexOf(key)];
  if (!gate.busy && (!isRepeat || REPEATING.test(name))) {
    if (key === "Enter") enter();
    else if (name) perform(name);
    else if (label && draft) {
      engage();
      editor.applyLabel(label);
    }
  }
  return Boolean(name || label);
});

document.addEventListener("mousedown", (event) => {
  if (event.target.closest("#scroller, #labels, aside")) engage();
  // A click on a button must leave the selection, and the keys, with the text.
  if (event.target.closest("#label button, .top button")) event.preventDefault();
});
for (const button of document.querySelectorAll("[data-do]")) {
  button.addEventListener("click", () => perform(button.dataset.do));
}
find("#help-dialog [data-close]").addEventListener("click", () => gate.hold());

function showCounts() {
  const { gold, dev, waiting } = project.counts;
  const given = project.given.gold + project.given.dev;
  const counts = [count(gold + dev), count(waiting), count(given)];
  find("#counts").textContent = say(given ? "countsWithGiven" : "counts", ...counts);
}

function redraw() {
  showLabels();
  documents.showDocument();
  editor.redraw();
}

changes.addEventListener("counts", showCounts);
changes.addEventListener("labels", redraw);

export async function show() {
  showCounts();
  redraw();
  await documents.start();
  find("#scroller").focus();
}
