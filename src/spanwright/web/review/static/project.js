// What every tab knows about the project.

import { call } from "../../static/api.js";
import { element } from "../../static/dom.js";

const STYLES = 8;

export const project = { labels: [], learners: [], removable: [], counts: {}, given: {}, training: {} };
export const changes = new EventTarget();

let latest = 0;

export async function refresh() {
  const mine = ++latest;
  const state = await call("GET", "state");
  // An answer that was overtaken must not undo a newer one.
  if (mine < (project.answer ?? 0)) return;
  const changed = Object.keys(state).filter(
    (key) => JSON.stringify(state[key]) !== JSON.stringify(project[key]),
  );
  Object.assign(project, state, { answer: mine });
  for (const key of changed) changes.dispatchEvent(new Event(key));
}

// A label has a colour and an underline of its own, and always its name beside them.
export const styleOf = (label) => `label-${(project.labels.indexOf(label) + STYLES) % STYLES}`;
export const chip = (label) => element("span", { class: `chip ${styleOf(label)}` }, label);
