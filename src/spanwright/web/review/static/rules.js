// Rules and lists with their record, and trying, adding, editing and removing a rule.

import { call } from "../../static/api.js";
import { count, element, fill, find, percent, quiet, table, tableRow } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { excerpt, gate, load } from "./parts.js";
import { chip, project, refresh } from "./project.js";

const form = find("#rule-form");
const saveButton = find("#add-rule");
let edited = null; // the rule of the project file that the form will replace

function examples(source) {
  const list = (title, items) =>
    element("div", {}, element("h3", {}, say(title)), items.length ? items.map(excerpt) : quiet(say("none")));
  return element(
    "div",
    { class: "examples" },
    list("rawMatches", source.examples),
    list("wrongMatches", source.wrong),
  );
}

const pattern = ({ rule }, kind) => rule && element("code", { class: kind }, rule.pattern);

function actions({ rule, editable }) {
  if (!editable) return rule && element("span", { class: "quiet" }, say("fromRecipe"));
  return element(
    "span",
    { class: "actions" },
    element("button", { onclick: () => startEditing(rule) }, say("edit")),
    element("button", { onclick: () => gate.run(() => remove(rule)) }, say("remove")),
  );
}

function sourceTable({ raw, gold, sources }, isOpen) {
  const columns = [
    [say("source"), "rest"],
    [say("label")],
    ...["coverage", "matches", "precision", "wrong"].map((each) => [say(each), "figure"]),
    ["", "figure"],
  ];
  const rows = (source) => {
    const details = element(
      "tr",
      { class: "details", hidden: !isOpen },
      element("td", { colspan: columns.length }, pattern(source), examples(source)),
    );
    const toggle = ({ currentTarget }) => {
      details.hidden = !details.hidden;
      currentTarget.setAttribute("aria-expanded", !details.hidden);
    };
    const name = element(
      "button",
      { class: "link clipped", "aria-expanded": String(isOpen), onclick: toggle },
      source.name,
    );
    const figures = [
      percent(source.documents, raw),
      count(source.matches),
      percent(source.right, source.gold_matches),
      source.gold_matches
        ? `${count(source.gold_matches - source.right)} / ${count(source.gold_matches)}`
        : "–",
    ];
    const cells = [[name, pattern(source, "clipped")], source.labels.map(chip), ...figures, actions(source)];
    return [tableRow(columns, cells), details];
  };
  return [quiet(say("measuredOn", count(raw), count(gold))), table(columns, sources.flatMap(rows))];
}

export const showSources = () =>
  load("#sources", async () => {
    const report = await call("GET", "sources");
    return report.sources.length ? sourceTable(report, false) : quiet(say("noSources"));
  });

export function showLabelChoice() {
  const { label } = form.elements;
  const chosen = label.value;
  fill(
    label,
    project.labels.map((name) => element("option", { value: name, selected: name === chosen }, name)),
  );
}

// An edited rule keeps the keys that the form does not show.
function ruleInForm() {
  const { pattern, label, name } = form.elements;
  return { ...edited, name: name.value.trim() || null, label: label.value, pattern: pattern.value };
}

function setEdited(rule) {
  edited = rule;
  saveButton.dataset.say = rule ? "saveRule" : "addRule";
  Object.assign(saveButton, { textContent: say(saveButton.dataset.say), disabled: !rule });
  find("#cancel-edit").hidden = !rule;
  fill(find("#trial"));
}

function startEditing(rule) {
  setEdited(rule);
  for (const key of ["pattern", "label", "name"]) form.elements[key].value = rule[key] ?? "";
  form.elements.pattern.focus();
}

async function change(path, body) {
  await call("POST", path, body);
  form.reset();
  showSources();
  await refresh();
}

async function remove(rule) {
  find("#remove-rule-dialog code").textContent = rule.pattern;
  if (await gate.ask(find("#remove-rule-dialog"))) await change("rules/remove", rule);
}

async function save() {
  if (edited) await change("rules/replace", { old: edited, new: ruleInForm() });
  else await change("rules/add", ruleInForm());
  fill(find("#trial"), element("p", { class: "done" }, say("ruleAdded")));
}

form.addEventListener("reset", () => setEdited(null));
form.addEventListener("input", ({ target }) => target.name === "name" || (saveButton.disabled = true));
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const tried = ruleInForm();
  load("#trial", async () => {
    const report = await call("POST", "rules/try", tried);
    saveButton.disabled = tried.pattern !== ruleInForm().pattern;
    return sourceTable(report, true);
  });
});
saveButton.addEventListener("click", () => gate.run(save));
