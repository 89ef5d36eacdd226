// Which document is open, and sending the clerk's corrections and decisions on it.

import { call, callUntilAnswered, showProblem } from "../../static/api.js";
import { element, fill, find, tell } from "../../static/dom.js";
import { Gate } from "../../static/gate.js";
import { language, say } from "../../static/words.js";
import * as editor from "./editor.js";
import * as queue from "./queue.js";
import { REASONS, inLanguage } from "./words.js";

const MOST_SKIPPED = 300; // They all go into one address.

export const gate = new Gate(find("#desk"));
export let opened = null;
let skipped = [];

// Ask in a dialog for one of `choices`, each [value, words], for words, or for both. Null if it is cancelled.
export async function ask({ title, advice = "", choices = [], chosen = choices[0]?.[0], words = null, hint = "" }) {
  const form = find("#question form");
  const choice = ([value, label]) =>
    element("label", {}, element("input", { type: "radio", name: "choice", value, checked: value === chosen }), label);
  find("#question h2").textContent = say(title);
  find("#question p").textContent = advice;
  fill(find("#choices"), choices.map(choice));
  Object.assign(form.words, { hidden: words === null, required: words !== null && !hint });
  Object.assign(form.words, { value: words ?? "", placeholder: hint });
  const closed = gate.ask(find("#question"));
  (form.querySelector(":checked") ?? (words === null ? form.querySelector(".primary") : form.words)).focus();
  if (!choices.length) form.words.select();
  const isAnswered = (await closed) && (form.words.value.trim() || !form.words.required);
  find("#scroller").focus();
  return isAnswered ? { choice: new FormData(form).get("choice"), words: form.words.value.trim() } : null;
}

export async function sign() {
  const answer = await ask({ title: "sign", advice: say("signAdvice"), words: localStorage.getItem("clerk") ?? "" });
  if (answer) localStorage.setItem("clerk", answer.words);
  showDocument();
  return answer?.words;
}

function open(shown) {
  opened = shown;
  history.replaceState(null, "", shown ? `#${shown.number}` : location.pathname + location.search);
  editor.show(shown);
  showDocument();
  queue.markOpen(shown?.number);
}

// Whatever is opened has not been seen yet, so a decision is ignored for a moment.
async function openFrom(path) {
  open(await call("GET", path));
  tell("");
  gate.hold();
}

export const openDocument = (number) => openFrom(`documents/${number}`);
export const openNext = () => openFrom(`next?${skipped.map((number) => `skip=${number}`).join("&")}`);

export function skip() {
  if (opened) skipped = [...skipped.filter((each) => each !== opened.number), opened.number].slice(-MOST_SKIPPED);
  return openNext();
}

// Send a change with the token of what is on the screen. Returns whether it was stored.
export async function send(action, body = {}) {
  const { number, seen } = opened;
  const clerk = localStorage.getItem("clerk") ?? (await sign());
  if (!clerk) return false;
  tell(say("saving"));
  try {
    open(await callUntilAnswered("POST", `documents/${number}/${action}`, { ...body, clerk, seen }));
  } catch (refusal) {
    tell("");
    if (refusal.status === 409) await openDocument(number);
    throw refusal;
  } finally {
    queue.refresh().catch(() => {}); // The next poll reports a server that is gone.
  }
  showProblem(null);
  tell(say("saved"));
  return true;
}

async function decide(action, body, news) {
  const { name } = opened;
  if (!(await send(action, body))) return;
  await openNext();
  tell(say(news, name));
}

export async function approve() {
  if (!editor.isOriginal) return decide("approve", {}, "approvedNews");
  toggleOriginal();
  tell(say("lookFirst"));
}

export async function withhold() {
  const choices = Object.entries(REASONS).map(([name, words]) => [name, inLanguage(words)]);
  const question = { title: "withhold", advice: say("withholdAdvice"), choices, words: "", hint: say("noteHint") };
  const answer = await ask(question);
  if (answer) await decide("withhold", { reason: answer.choice, note: answer.words || null }, "withheldNews");
}

export async function withdraw() {
  const isSure = opened.state !== "approved" || (await ask({ title: "withdraw", advice: say("withdrawAdvice") }));
  if (isSure && (await send("withdraw"))) tell(say("withdrawnNews"));
}

export function toggleOriginal() {
  editor.show(opened, !editor.isOriginal);
  showDocument();
}

const isDecided = () => Boolean(opened.decision && !opened.lapse);

// Whether each of the sheet's buttons applies to the open document.
export const APPLIES = {
  approve: () => opened.state === "waiting",
  withhold: () => !isDecided(),
  withdraw: isDecided,
  publish: () => !isDecided() && opened.withheld.length > 0,
  undo: () => opened.can_undo && opened.state !== "approved",
  original: () => opened.text !== "",
  preview: () => opened.output !== "" && opened.text !== "",
};

function notes({ decision, lapse, state, withheld, errors, rows_withheld: rows, removed, cautions }) {
  const note = (kind, words) => element("p", { class: `note ${kind}` }, words);
  const when = decision && new Date(decision.time).toLocaleString(language === "zh" ? "zh-CN" : "en-GB");
  const why = decision?.reason && [inLanguage(REASONS[decision.reason]), decision.note].filter(Boolean).join(" · ");
  const gone = removed.map(([kind, number]) => `${inLanguage(kind)} ×${number}`).join(", ");
  return [
    editor.isOriginal && note("", say("originalNote")),
    state === "approved" && note("done", say("approvedBy", decision.clerk, when)),
    why && note("", say("withheldBy", decision.clerk, when, why)),
    lapse && note("", say("lapsed", decision.clerk, inLanguage(lapse))),
    withheld.map((reason) => note("", say("byPolicy", inLanguage(reason)))),
    errors.map((error) => note("", inLanguage(error))),
    rows.map(([row, reason]) => note("", say("rowWithheld", row, inLanguage(reason)))),
    cautions.some(([english]) => english === "read by OCR") && note("", say("scanNote")),
    gone && note("quiet", say("removed", gone)),
  ];
}

export function showDocument() {
  find("#clerk").textContent = localStorage.getItem("clerk") ?? say("sign");
  find("#scroller").hidden = !opened;
  find("#scroller").classList.toggle("original", editor.isOriginal);
  find("#finished").hidden = Boolean(opened);
  find("#document-id").textContent = opened?.name ?? "";
  find("#output-name").textContent = opened
    ? say(opened.output ? "publishedAs" : "number", opened.number, opened.output)
    : "";
  const state = opened && element("span", { class: `badge ${opened.state}` }, say(opened.state));
  fill(find("#document-facts"), opened && queue.cautionBadges(opened), state);
  fill(find("#notes"), opened && notes(opened));
  for (const [name, applies] of Object.entries(APPLIES)) find(`.sheet [data-do=${name}]`).hidden = !opened || !applies();
  find("[data-do=original] span").textContent = say(editor.isOriginal ? "showPublished" : "showOriginal");
}
