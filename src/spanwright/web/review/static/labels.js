// The buttons of the labels, and the dialog that adds, chooses or removes one.

import { call } from "../../static/api.js";
import { element, fill, find } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { draft, gate } from "./documents.js";
import * as editor from "./editor.js";
import { changes, chip, project, refresh, styleOf } from "./project.js";

export const LABEL_KEYS = [..."1234567890"];
const dialog = find("#label-dialog");
const form = dialog.querySelector("form");

export function showLabels() {
  const button = (label, index) =>
    element(
      "button",
      { class: `label ${styleOf(label)}`, onclick: () => editor.applyLabel(label) },
      index < LABEL_KEYS.length && element("kbd", {}, LABEL_KEYS[index]),
      element("span", { class: "clipped" }, label),
    );
  const add = element(
    "button",
    { class: project.labels.length ? "plain" : "primary", onclick: chooseLabel },
    say("addLabel"),
    element("kbd", {}, "L"),
  );
  fill(find("#labels"), project.labels.map(button), add);
}

export function chooseLabel() {
  const target = editor.target(); // read first, because the dialog takes the browser's selection away
  fill(
    find("#known-labels"),
    project.labels.map((value) => element("option", { value })),
  );
  showRemovable();
  form.querySelector("p").textContent = target
    ? say("labelFor", draft.content.slice(target))
    : say("labelAdvice");
  form.reset();
  form.onsubmit = (event) => {
    event.preventDefault();
    const name = form.elements.name.value.trim().replace(/\s+/g, " ");
    const known = () => project.labels.find((label) => label.toLowerCase() === name.toLowerCase());
    closeFor(async () => {
      const label = known() ?? (await call("POST", "labels/add", { name }));
      if (!project.labels.includes(label)) await refresh();
      if (target) editor.applyLabel(label, target);
    });
  };
  dialog.showModal();
  refresh();
}

function showRemovable() {
  const isOnScreen = (label) => draft?.spans.some((span) => span.label === label);
  fill(find("#removable"), project.removable.filter((label) => !isOnScreen(label)).map(removal));
}

changes.addEventListener("removable", showRemovable);

function removal(label) {
  const remove = async () => {
    await call("POST", "labels/remove", { name: label });
    draft?.forget(label);
    await refresh();
  };
  const attributes = { type: "button", class: "plain", onclick: () => closeFor(remove) };
  return element("p", {}, chip(label), " ", element("button", attributes, say("removeUnused")));
}

// The document stays as it is until the work is done, and a second Enter does not reach it.
function closeFor(work) {
  dialog.close();
  find("#scroller").focus();
  gate.run(() => work().finally(() => gate.hold()));
}

// Cancel is pressed with Enter too.
dialog.querySelector("[data-close]").addEventListener("click", () => gate.hold());
