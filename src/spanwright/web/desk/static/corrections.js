// The corrections that the clerk can make to the selection, or to the mark in focus.

import { tell } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { ask, opened, send } from "./documents.js";
import * as editor from "./editor.js";
import { inLanguage } from "./words.js";

const correct = (action, details) => send("correct", { action, ...details });
const placeOf = (range) => editor.sheet.forServer(range);

// Make an action that needs a mark of one of these types in focus.
const onMark = (types, act) => () => {
  const mark = editor.target();
  return types.includes(mark?.type) ? act(mark) : tell(say("selectFirst"));
};

const onPerson = (act) => () => {
  const person = editor.person();
  return person ? act(person, person.names[0][1]) : tell(say("personFirst"));
};

export async function mask() {
  const range = editor.target();
  if (range) return correct("mask", placeOf(range));
  const answer = await ask({ title: "mask", advice: say("maskAdvice"), words: "" });
  if (answer) await correct("mask", { text: answer.words });
}

export const keep = onMark(["mask", "doubt"], (mark) => correct("keep", placeOf(mark)));

export const keepHere = onMark(["mask", "doubt"], (mark) =>
  correct(mark.type === "mask" ? "keep here" : "keep", placeOf(mark)),
);

export const replace = onMark(["mask"], async (mark) => {
  // A person's replacement is kept under their first name, so that a second change overrules the first.
  const person = editor.person();
  const what = person ? { text: person.names[0][1] } : placeOf(mark);
  const answer = await ask({ title: "replace", advice: say("replaceAdvice", mark.words), words: mark.shown.trim() });
  if (answer) await correct("mask", { ...what, value: answer.words });
});

export const role = onPerson(async (person, text) => {
  const choices = opened.roles.map((words) => [words[0], inLanguage(words)]);
  const chosen = choices.find(([name]) => name === person.role?.[0])?.[0];
  const answer = await ask({ title: "role", advice: say("roleAdvice", text), choices, chosen });
  if (answer) await correct("role", { text, value: answer.choice });
});

export const merge = onPerson(async (person, text) => {
  const others = opened.people.filter((each) => each !== person);
  if (!others.length) return tell(say("noOtherPerson"));
  const choices = others.map((each) => [each.names[0][1], `${editor.namesOf(each)} → ${each.mask ?? say("stays")}`]);
  const answer = await ask({ title: "merge", advice: say("mergeAdvice", text), choices });
  if (answer) await correct("merge", { text, value: answer.choice });
});

export const split = onPerson(async ({ names }) => {
  if (names.length < 2) return tell(say("oneName"));
  const choices = names.map(([, name]) => [name, name]);
  const answer = await ask({ title: "split", advice: say("splitAdvice"), choices, chosen: names.at(-1)[1] });
  if (answer) await correct("split", { text: answer.choice });
});

export const publish = () => correct("publish");
