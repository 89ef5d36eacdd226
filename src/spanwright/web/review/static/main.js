// The frame of the page: tabs, language, and the state of training.

import { call, showProblem } from "../../static/api.js";
import { find } from "../../static/dom.js";
import { say, showWords, switchLanguage } from "../../static/words.js";
import * as knowledge from "./knowledge.js";
import * as label from "./labelling.js";
import * as progress from "./progress.js";
import { changes, project, refresh } from "./project.js";
import * as reviewed from "./reviewed.js";
import "./words.js";

const TABS = { label, reviewed, progress, knowledge };
const [QUICK_POLL, SLOW_POLL] = [500, 3000];

function showTab() {
  const wanted = location.hash.slice(1);
  const current = Object.hasOwn(TABS, wanted) ? wanted : "label";
  for (const name of Object.keys(TABS)) {
    find(`#${name}`).hidden = name !== current;
    find(`nav [href="#${name}"]`).setAttribute("aria-current", name === current ? "page" : "false");
  }
  return TABS[current].show();
}

let shownError = null;

function showTraining() {
  const { progress, score, error, has_model: hasModel } = project.training;
  const rest = score ? say("currentScore", score.f1.toFixed(1)) : say(hasModel ? "modelReady" : "noModel");
  Object.assign(find("#training-status"), {
    textContent: progress ? say(progress.stage) : rest,
    title: progress?.step ?? "",
  });
  const bar = find("#training-bar");
  if (progress?.total) Object.assign(bar, { max: progress.total, value: progress.done });
  else bar.removeAttribute("value");
  bar.hidden = find("#stop-training").hidden = !progress;
  if (error && error !== shownError) showProblem(say("trainingFailed", error));
  shownError = error;
}

// The tab is drawn when the server first answers, and again when it is back.
let isCutOff = true;

async function poll() {
  try {
    await refresh();
    if (isCutOff) {
      showProblem(null);
      find("#project").textContent = project.project;
      shownError = null;
      showTraining();
      showTab();
    }
    isCutOff = false;
  } catch (refusal) {
    isCutOff = true;
    showProblem(refusal.message);
  }
  setTimeout(poll, project.training.progress ? QUICK_POLL : SLOW_POLL);
}

addEventListener("hashchange", showTab);
changes.addEventListener("training", showTraining);
find("#retrain").addEventListener("click", () => call("POST", "training/start").then(refresh));
find("#stop-training").addEventListener("click", () => call("POST", "training/stop").then(refresh));
find("#language").addEventListener("click", () => {
  switchLanguage();
  showWords();
  showTraining();
  showTab();
});

showWords();
poll();
