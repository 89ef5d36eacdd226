// The tab that lists what has been accepted or skipped, the latest first.

import { call } from "../../static/api.js";
import { count, element, fill, find, quiet, table } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { gate, openDocument, start } from "./documents.js";

const search = find("#search");

async function reopen(key) {
  await start();
  await gate.run(async () => {
    await openDocument(key);
    gate.hold();
    location.hash = "label";
  });
}

export async function show() {
  const words = search.value.trim();
  const documents = (await call("GET", `documents?${new URLSearchParams({ search: words })}`)).reverse();
  if (words !== search.value.trim()) return;
  const columns = [
    [say("document"), "name"],
    [say("opening"), "rest"],
    [say("state")],
    [say("spans"), "figure"],
    [say("length"), "figure"],
  ];
  const row = (each) => [
    element("button", { class: "link", onclick: () => reopen(each.key) }, each.id),
    element("span", { class: "clipped quiet" }, each.preview),
    [
      element("span", { class: "badge" }, say(each.skipped ? "skipped" : each.part)),
      each.unsaved && [" ", element("span", { class: "badge unsaved" }, say("unsaved"))],
    ],
    count(each.spans),
    count(each.characters),
  ];
  fill(
    find("#reviewed-list"),
    documents.length ? table(columns, documents.map(row)) : quiet(say(words ? "none" : "nothingReviewed")),
  );
}

search.addEventListener("input", show);
