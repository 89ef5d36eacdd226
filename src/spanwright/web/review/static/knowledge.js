// The Knowledge tab, with the proposals to accept or reject and the decisions taken.

import { call } from "../../static/api.js";
import { count, element, fill, find, percent, quiet, table, tableRow } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { excerpt, gate, load } from "./parts.js";
import { chip, project } from "./project.js";
import { showLabelChoice, showSources } from "./rules.js";

const ROWS_AT_FIRST = 8;
let lastChosen = null;

const button = (words, onclick) => element("button", { onclick }, say(words));
const verdict = (accept) =>
  element("span", { class: accept ? "done" : "quiet" }, say(accept ? "accepted" : "rejected"));

// Accept and Reject, and then Undo. The focus stays in the row, so that a second press decides no other.
function choices(path, item) {
  const cell = element("span", { class: "actions" });
  const send = (target, body, show) => async () => {
    // A second press lands on the button that took this one's place. One in another row is meant.
    if (lastChosen !== cell) gate.release();
    lastChosen = cell;
    await gate.decide(async () => {
      await call("POST", target, { ...item, ...body });
      show();
      cell.querySelector("button").focus({ preventScroll: true });
      showDecisions();
    });
  };
  const undo = () => button("undo", send(`${path}/undo`, {}, offer));
  const decide = (accept) => send(path, { accept }, () => fill(cell, verdict(accept), undo()));
  const offer = () => fill(cell, button("acceptOne", decide(true)), button("reject", decide(false)));
  return offer();
}

// A table whose rows each end in their choices.
function proposals(path, columns, items, cellsOf) {
  const all = [...columns, ["", "figure"]];
  const rows = items.map((item, index) =>
    Object.assign(tableRow(all, [...cellsOf(item), choices(path, item)]), { hidden: index >= ROWS_AT_FIRST }),
  );
  const showAll = ({ currentTarget }) => {
    for (const each of rows) each.hidden = false;
    currentTarget.remove();
  };
  return [
    table(all, rows),
    rows.length > ROWS_AT_FIRST &&
      element("button", { class: "link", onclick: showAll }, say("showAll", rows.length)),
  ];
}

const showEntries = () =>
  load("#entries", async () => {
    const entries = await call("GET", "entries");
    const columns = [[say("entry")], [say("label")], [say("documents"), "figure"], [say("example"), "rest"]];
    const cells = (each) => [
      element("span", { class: "clipped" }, each.text),
      chip(each.label),
      count(each.documents),
      excerpt(each.example),
    ];
    return entries.length
      ? proposals("entries", columns, entries, cells)
      : quiet(say(project.training.has_model ? "none" : "needsModel"));
  });

const showTriggers = () =>
  load("#triggers", async () => {
    const triggers = await call("GET", "triggers");
    const columns = [
      [say("trigger")],
      [say("label")],
      [say("support"), "figure"],
      [say("confidence"), "figure"],
      [say("example"), "rest"],
    ];
    const cells = (each) => [
      element("span", { class: "clipped" }, each.kind === "word" ? say("anyForm", each.text) : each.text),
      chip(each.label),
      count(each.support),
      percent(each.confidence, 1),
      excerpt(/^(.*?)\[(.*)\](.*)$/s.exec(each.example)?.slice(1) ?? ["", "", each.example]),
    ];
    return triggers.length ? proposals("triggers", columns, triggers, cells) : quiet(say("noTriggers"));
  });

async function showDecisions() {
  const decisions = await call("GET", "decisions");
  const columns = [[say("words"), "rest"], [say("kind")], [say("label")], [say("decision")], ["", "figure"]];
  const row = (each) => {
    const isTrigger = each.kind === "trigger";
    const undo = async () => {
      await call("POST", isTrigger ? "triggers/undo" : "entries/undo", each);
      await showDecisions();
      (isTrigger ? showTriggers : showEntries)();
    };
    return [
      element("span", { class: "clipped" }, each.text),
      say(each.kind),
      each.label && chip(each.label),
      verdict(each.accept),
      element(
        "span",
        { class: "actions" },
        element("button", { "data-decides": "", onclick: () => gate.decide(undo) }, say("undo")),
      ),
    ];
  };
  fill(find("#decisions"), decisions.length ? table(columns, decisions.map(row)) : quiet(say("none")));
  gate.show(); // The new buttons may have come during a hold.
}

export async function show() {
  showLabelChoice();
  for (const place of ["#triggers", "#entries"]) fill(find(place), quiet(say("working")));
  // In turn, because each part searches for a fixed time and gets further with the server to itself.
  for (const showPart of [showSources, showTriggers, showEntries, showDecisions])
    if (!find("#knowledge").hidden) await showPart();
}
