// The progress tab: the score on dev, and whether more labelling still pays.

import { count, element, fill, find, quiet, shape, table } from "../../static/dom.js";
import { say } from "../../static/words.js";
import { changes, chip, project } from "./project.js";

// The interval comes from resampling dev documents, so with a few of them it is far too narrow.
const [FEWEST_SPANS, FEWEST_DOCUMENTS] = [30, 5];
const GAIN_THAT_PAYS = 1;
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [960, 260, 44, 30, 24, 46];

const card = (title, ...content) =>
  element("section", { class: "card" }, element("h2", {}, say(title)), content);
const tile = (figure, words, more) =>
  element("div", { class: "card tile" }, element("strong", {}, figure), quiet(say(words)), more);

function partTile(part) {
  const given = project.given[part];
  const total = count(project.counts[part] + given);
  return tile(total, `${part}Tile`, given > 0 && quiet(say("givenTile", count(given))));
}

function verdict({ points, dev }) {
  const [half, whole] = points.slice(-2);
  if (!whole || whole.spans < FEWEST_SPANS || !(dev >= FEWEST_DOCUMENTS)) return say("tooEarly");
  const gain = whole.f1 - half.f1;
  const change = `${gain < 0 ? "−" : "+"}${Math.abs(gain).toFixed(1)}`;
  return say(gain >= GAIN_THAT_PAYS ? "stillPays" : "levelling", half.documents, whole.documents, change);
}

function chart(curve) {
  const { rules, dev } = curve;
  const points = curve.points.map((point) =>
    dev >= FEWEST_DOCUMENTS ? point : { ...point, interval: [point.f1, point.f1] },
  );
  const values = [...points.flatMap(({ interval }) => interval), ...(rules === null ? [] : [rules])];
  const step = Math.max(...values) - Math.min(...values) > 30 ? 20 : 5;
  const low = Math.min(Math.floor(Math.min(...values) / step) * step, 100 - step);
  const high = Math.max(Math.ceil(Math.max(...values) / step) * step, low + step);
  const x = (documents) => LEFT + ((WIDTH - LEFT - RIGHT) * documents) / points.at(-1).documents;
  const y = (f1) => TOP + ((HEIGHT - TOP - BOTTOM) * (high - f1)) / (high - low);
  const path = (some, value) => some.map((point) => `${x(point.documents)},${y(value(point))}`).join(" ");
  const level = (f1, kind) =>
    shape("line", { class: kind, x1: LEFT, x2: WIDTH - RIGHT, y1: y(f1), y2: y(f1) });
  const words = (left, top, anchor, text, kind) =>
    shape("text", { x: left, y: top, "text-anchor": anchor, class: kind }, text);
  const ticks = Array.from({ length: (high - low) / step + 1 }, (_, index) => low + index * step);
  const band = `${path(points, ({ interval }) => interval[1])} ${path([...points].reverse(), ({ interval }) => interval[0])}`;
  return shape(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": verdict(curve) },
    ticks.map((tick) => [level(tick, "grid"), words(LEFT - 8, y(tick) + 4, "end", String(tick))]),
    shape("polygon", { class: "band", points: band }),
    rules !== null && [
      level(rules, "baseline"),
      words(LEFT + 6, y(rules) - 6, "start", say("rulesAlone", rules.toFixed(1))),
    ],
    shape("polyline", { class: "curve", points: path(points, ({ f1 }) => f1) }),
    points.map(({ documents, f1 }) => [
      shape("circle", { cx: x(documents), cy: y(f1), r: 4.5 }),
      words(x(documents), y(f1) - 11, "middle", f1.toFixed(1), "value"),
      words(x(documents), HEIGHT - BOTTOM + 18, "middle", count(documents)),
    ]),
    words((WIDTH + LEFT) / 2, HEIGHT - 4, "middle", say("curveAxis")),
  );
}

function scores(score) {
  const columns = [
    [say("label"), "rest"],
    ...["precision", "recall", "f1", "interval", "spans"].map((each) => [say(each), "figure"]),
  ];
  const isEnough = score.documents >= FEWEST_DOCUMENTS;
  const row = (name, { precision, recall, f1, interval: [low, high], spans }) => [
    name,
    precision.toFixed(1),
    spans ? recall.toFixed(1) : "–",
    f1.toFixed(1),
    isEnough && low < high ? `${low.toFixed(0)}–${high.toFixed(0)}` : "–",
    count(spans),
  ];
  const rows = score.labels.map((each) => row(chip(each.label), each));
  return [
    quiet([say("scoredOn", score.documents), !isEnough && [" ", say("noInterval", FEWEST_DOCUMENTS)]]),
    table(columns, [...rows, row(say("allLabels"), score)]),
  ];
}

// Which model suggests, if one was given on the command line.
function suggester({ given, score }) {
  return element(
    "p",
    { id: "suggester", class: "card" },
    say(given.suggests ? "suggestsGiven" : "suggestsRetrained", given.name),
    given.f1 !== null && [" ", say("bothScores", given.f1.toFixed(1), given.name, score.f1.toFixed(1))],
  );
}

const curveParts = (curve) => [
  curve.old ? element("p", { class: "note" }, say("oldCurve")) : element("p", {}, verdict(curve)),
  chart(curve),
  quiet(say("curveMethod")),
];

export function show() {
  const { counts, training } = project;
  const { score, curve } = training;
  const waiting = quiet(say(training.progress ? "curveComing" : "noScore"));
  fill(
    find("#progress"),
    element(
      "div",
      { class: "tiles" },
      partTile("gold"),
      partTile("dev"),
      tile(count(counts.waiting), "waitingTile"),
      tile(score ? score.f1.toFixed(1) : "–", "scoreTile"),
    ),
    training.given && suggester(training),
    card("curveTitle", curve ? curveParts(curve) : waiting),
    score && card("scoresTitle", scores(score)),
  );
}

for (const part of ["training", "counts"])
  changes.addEventListener(part, () => find("#progress").hidden || show());
