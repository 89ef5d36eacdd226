// A text on the page, with marks and a selection. Its text nodes hold exactly as many units as the text, so
// a place in them is an offset; whatever a mark adds is drawn by CSS and is no part of them.

import { element, fill } from "./dom.js";
import { overlap, sameRange } from "./tokens.js";

const MARGIN = 70;

// A range of a text, with its italic runs in <i>.
function withItalics(text, range, italics) {
  const pieces = [];
  let position = range.start;
  for (const run of italics.filter((each) => overlap(each, range))) {
    const [start, end] = [Math.max(run.start, position), Math.min(run.end, range.end)];
    if (start >= end) continue;
    pieces.push(text.slice(position, start), element("i", {}, text.slice(start, end)));
    position = end;
  }
  return [...pieces, text.slice(position, range.end)];
}

export class TextView {
  #view;
  #scroller;
  #content = null;
  #marks = new Map();
  #exact = null; // a selection that is meant as it is, though it may cut a word

  constructor(view, scroller) {
    this.#view = view;
    this.#scroller = scroller;
    // Show what a drag has snapped to. With Alt it does not snap.
    document.addEventListener("mouseup", ({ altKey }) => {
      const dragged = this.#selectedRange();
      const range = dragged && (altKey ? this.#content.trimmed(dragged) : this.selection());
      if (range) this.#setSelection(range);
    });
    view.addEventListener("mousedown", ({ shiftKey, button }) => {
      this.#exact = null;
      // A drag that starts in a selection is a new selection, and not the browser's drag and drop.
      if (!shiftKey && !button) this.deselect();
    });
  }

  // Show a TokenizedText with spans that are in order and do not overlap. `attributesOf` makes each <mark>.
  show(content, spans, attributesOf, italics = []) {
    // A browser breaks no line at a lone carriage return.
    const text = content.text.replace(/\r(?!\n)/g, "\n");
    const slice = (start, end) => withItalics(text, { start, end }, italics);
    const pieces = [];
    let position = 0;
    this.#content = content;
    this.#marks = new Map();
    for (const span of spans) {
      this.#marks.set(span, element("mark", attributesOf(span), slice(span.start, span.end)));
      pieces.push(slice(position, span.start), this.#marks.get(span));
      position = span.end;
    }
    fill(this.#view, pieces, slice(position, text.length));
    // The language chooses between the Chinese and the Japanese form of a character.
    this.#view.lang = /\p{sc=Han}/u.test(text) && !/\p{sc=Hiragana}/u.test(text) ? "zh" : "";
  }

  showFocus(span) {
    const mark = this.#marks.get(span);
    this.#view.querySelector(".focused")?.classList.remove("focused");
    mark?.classList.add("focused");
    if (mark) this.#reveal(mark);
  }

  // What is selected in the text, snapped to whole tokens, or null.
  selection() {
    const range = this.#selectedRange();
    if (!range) return null;
    return this.#exact && sameRange(range, this.#exact) ? range : this.#content.snapped(range);
  }

  select(range) {
    this.#reveal(this.#setSelection(range));
  }

  deselect() {
    if (this.#selectedRange()) getSelection().removeAllRanges();
  }

  // The token after or before a range. With no range, the one at `position`, or else the first in sight.
  tokenBeside(range, direction, position) {
    const { tokens } = this.#content;
    if (!range) return position === null ? this.firstTokenInSight() : tokens.find(({ end }) => end > position);
    return direction > 0
      ? tokens.find(({ start }) => start >= range.end)
      : tokens.findLast(({ end }) => end <= range.start);
  }

  // The token one line below or above a range, or the range itself if there is none.
  tokenOnNextLine({ start, end }, direction) {
    const selection = getSelection();
    selection.collapse(...this.#placeOf(start, true));
    selection.modify("move", direction > 0 ? "forward" : "backward", "line");
    const { focusNode, focusOffset } = selection;
    const offset = this.#view.contains(focusNode) ? this.#offsetOf(focusNode, focusOffset) : start;
    const { tokens } = this.#content;
    const token =
      direction > 0 ? tokens.find((each) => each.end > offset) : tokens.findLast((each) => each.start <= offset);
    return token ?? { start, end };
  }

  firstTokenInSight() {
    const { tokens } = this.#content;
    const top = this.#scroller.getBoundingClientRect().top;
    let [low, high] = [0, tokens.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#domRange(tokens[middle]).getBoundingClientRect().top >= top) high = middle;
      else low = middle + 1;
    }
    return tokens[low];
  }

  #selectedRange() {
    const selection = getSelection();
    // With Ctrl, Firefox adds a range to the selection.
    const range = selection.rangeCount ? selection.getRangeAt(selection.rangeCount - 1) : null;
    if (!this.#content || !range || range.collapsed || !range.intersectsNode(this.#view)) return null;
    const offset = (node, within, outside) =>
      this.#view.contains(node) ? this.#offsetOf(node, within) : outside;
    return {
      start: offset(range.startContainer, range.startOffset, 0),
      end: offset(range.endContainer, range.endOffset, this.#content.text.length),
    };
  }

  #setSelection(offsets) {
    const range = this.#domRange(offsets);
    this.#exact = offsets;
    getSelection().removeAllRanges();
    getSelection().addRange(range);
    return range;
  }

  #domRange({ start, end }) {
    const range = document.createRange();
    range.setStart(...this.#placeOf(start, true));
    range.setEnd(...this.#placeOf(end, false));
    return range;
  }

  #offsetOf(node, offset) {
    const before = document.createRange();
    before.setStart(this.#view, 0);
    before.setEnd(node, offset);
    return before.toString().length;
  }

  #placeOf(offset, isStart) {
    const walker = document.createTreeWalker(this.#view, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (offset < node.length || (offset === node.length && !isStart)) return [node, offset];
      offset -= node.length;
    }
    return [this.#view, this.#view.childNodes.length];
  }

  #reveal(target) {
    const box = target.getBoundingClientRect();
    const frame = this.#scroller.getBoundingClientRect();
    if (box.top < frame.top || box.bottom > frame.bottom - MARGIN / 2) {
      this.#scroller.scrollTop += box.top - frame.top - Math.max(frame.height / 3, MARGIN);
    }
  }
}
