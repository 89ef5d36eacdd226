// A document's spans while they are edited, with undo.

import { TokenizedText, overlap, sameRange } from "../../static/tokens.js";

export const BY_HAND = "review";

const inOrder = (spans) => [...spans].sort((one, other) => one.start - other.start);
const taken = (spans) => spans.filter((span) => !span.hint);
const summary = (spans) => JSON.stringify(taken(spans).map(({ start, end, label }) => [start, end, label]));

// It sends "change" after each edit.
export class Draft extends EventTarget {
  #past = [];
  #future = [];
  #original;

  constructor(opened) {
    super();
    this.content = new TokenizedText(opened.text);
    this.italics = opened.italics.map(([start, end]) => this.content.inUnits({ start, end }));
    this.#startFrom(opened);
    if (opened.draft) {
      this.revision = opened.draft.revision;
      this.#become(this.#withHints(opened.draft.spans.map((span) => this.content.inUnits(span))));
    }
  }

  get edited() {
    return summary(this.spans) !== summary(this.#original);
  }

  // Without the hints, and in code points.
  forSaving() {
    return taken(this.spans).map((span) => this.content.inCodePoints(span));
  }

  // Show the version that was saved elsewhere. Undo brings back the spans that it replaces.
  rebase(saved) {
    this.#past.push(this.spans);
    this.#future = [];
    this.#startFrom(saved);
  }

  discard() {
    this.revision = this.opened.revision;
    this.#become(this.#original);
  }

  // The new span takes the place of any that it overlaps. A single one of its label lends its role.
  put(range, label) {
    const met = this.spans.filter((other) => overlap(range, other));
    const span = this.#newSpan(range, label, met.length === 1 && met[0].label === label ? met[0].role : null);
    this.#become([...this.spans.filter((other) => !met.includes(other)), span]);
    return span;
  }

  // Returns the span in its new range, or null if a neighbour is in the way.
  resize(span, range) {
    const others = this.spans.filter((other) => other !== span && !(other.hint && overlap(other, range)));
    if (others.some((other) => overlap(other, range))) return null;
    const resized = this.#newSpan(range, span.label, span.role);
    this.#become(this.#withHints([...others, resized], (hint) => overlap(hint, span)));
    return resized;
  }

  remove(isUnwanted) {
    const kept = this.spans.filter((span) => !isUnwanted(span));
    const removed = this.spans.length - kept.length;
    if (removed) this.#become(kept);
    return removed;
  }

  // Label each occurrence that is whole words and is not part of a longer span. Returns how many there are.
  putEverywhere(example) {
    const { text, label, role } = example;
    const isDone = (span) => span.text === text && span.label === label && !span.hint;
    // An example that cuts a word shows that cutting is meant.
    const mayCut = !this.content.isWhole(example);
    let spans = this.spans;
    for (const range of this.content.occurrences(text)) {
      const met = spans.filter((span) => overlap(range, span));
      const isLonger = (span) => !span.hint && (span.start < range.start || span.end > range.end);
      if ((mayCut || this.content.isWhole(range)) && !met.some(isLonger) && !met.some(isDone)) {
        spans = [...spans.filter((span) => !met.includes(span)), this.#newSpan(range, label, role)];
      }
    }
    if (spans !== this.spans) this.#become(spans);
    return spans.filter(isDone).length;
  }

  spanAt(range) {
    return this.spans.find((span) => sameRange(span, range)) ?? null;
  }

  // Undo must not bring back a label that the project no longer has.
  forget(label) {
    const without = (spans) => spans.filter((span) => span.label !== label);
    [this.#past, this.#future] = [this.#past.map(without), this.#future.map(without)];
  }

  undo() {
    return this.#travel(this.#past, this.#future);
  }

  redo() {
    return this.#travel(this.#future, this.#past);
  }

  #startFrom(opened) {
    const hints = opened.hints.map((span) => ({ ...span, hint: true }));
    this.opened = opened;
    this.revision = opened.revision; // the one that the edits were made on
    this.spans = inOrder([...opened.spans, ...hints].map((span) => this.content.inUnits(span)));
    this.#original = this.spans;
  }

  // The spans, and those of the first hints that have room among them.
  #withHints(spans, isWanted = () => true) {
    const hasRoom = (hint) => !spans.some((span) => overlap(span, hint));
    return [...spans, ...this.#original.filter((span) => span.hint && isWanted(span) && hasRoom(span))];
  }

  // Returns a span that has come back, if there is one.
  #travel(from, to) {
    if (!from.length) return null;
    const before = new Set(this.spans);
    to.push(this.spans);
    this.spans = from.pop();
    this.dispatchEvent(new Event("change"));
    return this.spans.find((span) => !before.has(span)) ?? null;
  }

  #become(spans) {
    this.#past.push(this.spans);
    this.#future = [];
    this.spans = inOrder(spans);
    this.dispatchEvent(new Event("change"));
  }

  #newSpan({ start, end }, label, role) {
    const text = this.content.slice({ start, end });
    return { start, end, label, text, score: null, source: BY_HAND, role };
  }
}
