// What the parts of the Knowledge tab share.

import { element, fill, find, quiet } from "../../static/dom.js";
import { Gate } from "../../static/gate.js";
import { say } from "../../static/words.js";

export const gate = new Gate(find("#knowledge"));

// No-break spaces, because a plain one at the end of the text before the match would move to its start.
const oneLine = (text) => text.replace(/\s+/g, "\u00a0");

export const excerpt = ([before, text, after]) =>
  element(
    "span",
    { class: "excerpt" },
    element("span", {}, element("bdi", {}, oneLine(before))),
    element("b", {}, oneLine(text)),
    element("span", {}, oneLine(after)),
  );

// Show that a part is being worked out, and then the part, or why there is none.
export async function load(place, draw) {
  fill(find(place), quiet(say("working")));
  const content = await draw().catch((refusal) => element("p", { class: "note" }, refusal.message));
  fill(find(place), content);
}
