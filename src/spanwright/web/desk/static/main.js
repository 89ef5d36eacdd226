// The frame of the page: what each key and button does, the language, and keeping the queue fresh.

import { download, showProblem } from "../../static/api.js";
import { find } from "../../static/dom.js";
import { isComposing, onShortcut, showKeys } from "../../static/keys.js";
import { say, showWords, switchLanguage } from "../../static/words.js";
import * as corrections from "./corrections.js";
import * as documents from "./documents.js";
import { APPLIES, gate, opened } from "./documents.js";
import * as editor from "./editor.js";
import * as queue from "./queue.js";

const [FIRST_POLL, POLL] = [250, 2000];
const WAIT_FOR_ORDER = 2000; // A short queue is read whole, so that its riskiest document opens first.
const EXPORTS = {
  audit: "audit.csv",
  auditWithNames: "audit.csv?names=true",
  corrections: "corrections.csv",
  gold: "gold.jsonl",
};

async function exportFile() {
  const choices = Object.keys(EXPORTS).map((name) => [name, say(name)]);
  const path = EXPORTS[(await documents.ask({ title: "export", choices }))?.choice];
  if (path) download(`exports/${path}`, path.split("?")[0]);
}

const run = (work) => () => gate.run(work);
const decide = (work) => () => gate.decide(work);
const openNeighbour = (direction) =>
  run(() => queue.neighbour(direction) && documents.openDocument(queue.neighbour(direction)));

// Each action: its keys, and what it does. The help lists those with keys, in this order.
const ACTIONS = {
  approve: [["Enter"], decide(documents.approve)],
  withhold: [["W"], decide(documents.withhold)],
  withdraw: [["U"], decide(documents.withdraw)],
  publish: [["P"], decide(corrections.publish)],
  next: [["N"], run(documents.skip)],
  below: [["]"], openNeighbour(1)],
  above: [["["], openNeighbour(-1)],
  search: [["/"], () => (find("#search").focus(), find("#search").select())],
  nextState: [["Q"], queue.listNextState],
  original: [["O"], documents.toggleOriginal],
  preview: [["V"], () => download(`documents/${opened.number}/file`, opened.output.split("/").at(-1))],
  mask: [["M"], run(corrections.mask)],
  keepHere: [["X", "Delete"], run(corrections.keepHere)],
  dismiss: [[], run(corrections.keep)],
  keep: [["Shift+X"], run(corrections.keep)],
  replace: [["C"], run(corrections.replace)],
  role: [["R"], run(corrections.role)],
  merge: [["G"], run(corrections.merge)],
  split: [["S"], run(corrections.split)],
  undo: [["Z", "Ctrl+Z"], run(() => documents.send("undo"))],
  nextDoubt: [["D"], () => editor.moveByMark(1, ({ type }) => type === "doubt")],
  nextMark: [["J"], () => editor.moveByMark(1)],
  previousMark: [["K"], () => editor.moveByMark(-1)],
  nextWord: [["→"], () => editor.moveByWord(1)],
  previousWord: [["←"], () => editor.moveByWord(-1)],
  nextLine: [["↓"], () => editor.moveByLine(1)],
  previousLine: [["↑"], () => editor.moveByLine(-1)],
  longer: [["Shift+→"], () => editor.moveEnd(1)],
  shorter: [["Shift+←"], () => editor.moveEnd(-1)],
  clear: [["Escape"], editor.clear],
  export: [["E"], exportFile],
  sign: [[], documents.sign],
  help: [["?"], () => showKeys(Object.entries(ACTIONS).map(([name, [keys]]) => [keys, say(name)]))],
};
const WITHOUT_DOCUMENT = ["next", "below", "above", "search", "nextState", "export", "sign", "help"];
const REPEATING = /Mark|Word|Line|longer|shorter/;

function perform(name) {
  if (gate.busy || !(opened || WITHOUT_DOCUMENT.includes(name))) return;
  if (APPLIES[name]?.() ?? true) ACTIONS[name][1]();
}

onShortcut((key, isRepeat) => {
  const name = Object.keys(ACTIONS).find((each) => ACTIONS[each][0].includes(key));
  if (name && (!isRepeat || REPEATING.test(name))) perform(name);
  return Boolean(name);
});

document.addEventListener("click", ({ target }) => {
  const { do: action, open } = target.closest("[data-do], [data-open]")?.dataset ?? {};
  if (action) perform(action);
  if (open) gate.run(() => documents.openDocument(open));
});
// A click on a button must leave the selection, and the keys, with the text.
document.addEventListener("mousedown", (event) => {
  if (!event.target.closest("main button, .top button")) return;
  event.preventDefault();
  if (document.activeElement === find("#search")) find("#search").blur();
});
find("#help-dialog").addEventListener("close", () => gate.hold());
find("#search").addEventListener("keydown", async (event) => {
  if (isComposing(event) || !["Enter", "Escape"].includes(event.key)) return;
  event.target.blur();
  if (event.key === "Escape") return;
  await gate.run(async () => {
    const number = await queue.firstFound();
    if (number) await documents.openDocument(number);
  });
});
find("#language").addEventListener("click", () => {
  switchLanguage();
  showWords();
  editor.show(opened);
  documents.showDocument();
  queue.draw();
});

let isStarted = false;
let isCutOff = false;

async function openFirst() {
  const number = location.hash.slice(1);
  if (!isStarted && /^\d+$/.test(number)) await documents.openDocument(number).catch(documents.openNext);
  else await documents.openNext();
  isStarted = true;
  find("#scroller").focus();
}

async function poll() {
  try {
    await queue.refresh();
    if (isCutOff) showProblem(null);
    isCutOff = false;
    const { unread, counts } = queue.queue;
    const isReady = !unread || performance.now() > WAIT_FOR_ORDER;
    if (isStarted ? !opened && counts.waiting && !find("#search").value : isReady) await gate.run(openFirst);
  } catch (refusal) {
    isCutOff = true;
    showProblem(refusal.message);
  }
  setTimeout(poll, isStarted ? POLL : FIRST_POLL);
}

showWords();
documents.showDocument();
find("#finished").hidden = true;
poll();
