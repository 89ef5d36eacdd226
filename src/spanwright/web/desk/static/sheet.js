// A document as it is shown: as published, or the original. Ranges are in the text that is shown.

import { TokenizedText } from "../../static/tokens.js";

export class Sheet {
  #original;

  // Each mark also gets `source`, its range in the original, and `words`, what the original has there.
  constructor(opened, isOriginal) {
    const original = (this.#original = new TokenizedText(opened.text));
    let [text, done] = ["", 0];
    this.marks = opened.marks.map((mark) => {
      const { start, end } = original.inUnits(mark);
      const words = opened.text.slice(start, end);
      text += opened.text.slice(done, start);
      const place = text.length;
      text += isOriginal ? words : (mark.shown ?? words);
      done = end;
      return { ...mark, start: place, end: text.length, source: { start, end }, words };
    });
    this.content = new TokenizedText(text + opened.text.slice(done));
  }

  // A range or a mark as the server knows it. A mask that a range cuts counts whole.
  forServer(range) {
    const { start, end } = this.#original.inCodePoints(this.#sourceOf(range));
    return { start, end };
  }

  wordsOf(range) {
    return this.#original.slice(this.#sourceOf(range));
  }

  #sourceOf(range) {
    return range.source ?? { start: this.#offset(range.start, "start"), end: this.#offset(range.end, "end") };
  }

  #offset(offset, edge) {
    const mark = this.marks.findLast(({ start }) => (edge === "start" ? start <= offset : start < offset));
    if (!mark) return offset;
    if (offset >= mark.end) return mark.source.end + offset - mark.end;
    return mark.type === "mask" ? mark.source[edge] : mark.source.start + offset - mark.start;
  }
}
