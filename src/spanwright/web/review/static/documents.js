// Which document is open: moving between documents, keeping the draft, and saving.

import { call, callUntilAnswered, showProblem } from "../../static/api.js";
import { count, element, fill, find, tell } from "../../static/dom.js";
import { Gate } from "../../static/gate.js";
import { Outbox } from "../../static/outbox.js";
import { say } from "../../static/words.js";
import { Draft } from "./draft.js";
import * as editor from "./editor.js";
import { project, refresh } from "./project.js";

export const gate = new Gate(find("#label"));
export let draft = null;
const visited = []; // the keys of the documents that were open before this one
let outbox = null;
let isLoaded = false;

// A document that was reopened only to be looked at. Enter leaves it as it is.
export const isOnlyViewed = () => draft?.opened.revision > 0 && !draft.edited;

function open(opened) {
  if (draft && draft.opened.key !== opened?.key) visited.push(draft.opened.key);
  draft = opened && new Draft(opened);
  draft?.addEventListener("change", keepDraft);
  if (opened?.draft && !draft.edited) keepDraft(); // which removes one that has nothing to add
  isLoaded = true;
  tell("");
  showDocument();
  editor.edit(draft);
}

function keepDraft() {
  const spans = draft.edited ? draft.forSaving().map(({ text, ...span }) => span) : null;
  outbox.put(`drafts/${draft.opened.key}`, { revision: draft.revision, spans });
  tell("");
  showDocument();
}

async function openFrom(path) {
  await outbox.flush();
  open(await call("GET", path));
}

export const openNext = () => openFrom("next");
export const openDocument = (key) => openFrom(`documents/${key}`);

// Open the latest draft or the next document, unless one is open.
export async function start() {
  outbox ??= new Outbox(project.id);
  if (!isLoaded) await gate.run(() => openFrom("next?resume=true"));
}

// Retrace the documents that were open, and then those saved before them.
export async function back() {
  let key = visited.at(-1);
  if (!key) {
    const keys = (await call("GET", "documents")).map((each) => each.key);
    const index = keys.indexOf(draft?.opened.key);
    key = index < 0 ? keys.at(-1) : keys[index - 1];
  }
  const earlier = Math.max(visited.length - 1, 0);
  if (key) await openDocument(key);
  visited.length = earlier;
}

export const accept = () => save(false);

export async function skip() {
  const { revision, skipped } = draft.opened;
  if (!revision || skipped || (await gate.ask(find("#withdraw-dialog")))) await save(true);
}

async function save(skipped) {
  const { key, id } = draft.opened;
  const body = { spans: draft.forSaving(), labels: project.labels, skipped };
  const put = async (revision) => {
    tell(say("saving"));
    await outbox
      .flush()
      .then(() => callUntilAnswered("PUT", `documents/${key}`, { ...body, revision }))
      .finally(() => tell(""));
  };
  try {
    await put(draft.revision);
  } catch (refusal) {
    if (refusal.status !== 409) throw refusal;
    const saved = await call("GET", `documents/${key}`);
    const choice = await gate.ask(find("#conflict-dialog"));
    if (choice === "theirs") showSaved(saved);
    if (choice !== "mine") return;
    await put(saved.revision);
  }
  showProblem(null);
  await openNext().catch((refusal) => {
    open(null);
    isLoaded = false;
    showDocument();
    throw refusal;
  });
  tell(say(skipped ? "skippedNews" : "savedNews", id));
  refresh();
}

function showSaved(saved) {
  draft.rebase(saved);
  showDocument();
  editor.redraw(null);
  tell(say("undoBringsBack"));
}

export function showDocument() {
  const opened = draft?.opened;
  const isReopened = opened?.revision > 0;
  const newer =
    isReopened && !opened.skipped ? project.labels.filter((each) => !opened.labels.includes(each)) : [];
  find("#scroller").hidden = !opened;
  find("#finished").hidden = Boolean(opened) || !isLoaded;
  find("#document-id").textContent = opened?.id ?? "";
  Object.assign(find("#unsaved"), { hidden: !draft?.edited, title: say("unsavedAdvice") });
  const badge = (words, title) => element("span", { class: "badge", title }, say(words));
  fill(
    find("#document-facts"),
    opened?.part === "dev" && badge("dev", say("devAdvice")),
    isReopened && badge(opened.skipped ? "skipped" : "accepted"),
    opened && element("span", { class: "quiet" }, say("characters", count(opened.characters))),
  );
  const notes = [
    opened?.warning,
    opened?.replaces && say("textChanged"),
    newer.length && say("newerLabels", newer.join(", ")),
  ];
  const note = notes.filter(Boolean).join(" ");
  Object.assign(find("#document-note"), { textContent: note, hidden: !note });

  const button = (name) => find(`[data-do=${name}]`);
  for (const name of ["accept", "skip", "undo"]) button(name).disabled = !opened;
  button("discard").hidden = !isReopened || !draft.edited;
  button("resume").hidden = !isReopened;
  button("accept").hidden = isOnlyViewed() && !opened.skipped && !newer.length;
  // The primary button is the one that Enter presses.
  button("accept").classList.toggle("primary", !isOnlyViewed());
  button("resume").classList.toggle("primary", isOnlyViewed());
  button("resume").querySelector("kbd").textContent = isOnlyViewed() ? "Enter" : "N";
}
