// A text with its tokens. Ranges are {start, end} in UTF-16 units, as the browser counts; the server counts
// code points.

// Scripts that are written without spaces have a token for each character, as in the model.
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const MARKS = String.raw`[\p{M}\u00ad\u200c\u200d]*`;
const TOKEN = new RegExp(String.raw`(?:(?![${UNSPACED}])[\p{L}\p{Nd}]${MARKS})+|\S${MARKS}`, "gu");

export const overlap = (one, other) => one.start < other.end && other.start < one.end;
export const sameRange = (one, other) => one.start === other.start && one.end === other.end;

export class TokenizedText {
  #tokens;
  #edges;
  #units = [0]; // for each code point, where it starts

  constructor(text) {
    this.text = text;
    for (const character of text) this.#units.push(this.#units.at(-1) + character.length);
  }

  get tokens() {
    this.#tokens ??= Array.from(this.text.matchAll(TOKEN), (match) => ({
      start: match.index,
      end: match.index + match[0].length,
    }));
    return this.#tokens;
  }

  slice({ start, end }) {
    return this.text.slice(start, end);
  }

  // A span from the server, with the browser's offsets.
  inUnits(span) {
    return { ...span, start: this.#units[span.start], end: this.#units[span.end] };
  }

  // A span with the server's offsets.
  inCodePoints(span) {
    const point = (unit) => this.#units.lastIndexOf(unit, unit);
    return { ...span, start: point(span.start), end: point(span.end) };
  }

  // A range without the white space at its ends, or null if that is all it holds.
  trimmed(range) {
    const text = this.slice(range);
    if (!text.trim()) return null;
    return { start: range.end - text.trimStart().length, end: range.start + text.trimEnd().length };
  }

  // The whole tokens that a range touches, or null.
  snapped(range) {
    const touched = this.tokens.filter((token) => overlap(token, range));
    return touched.length ? { start: touched[0].start, end: touched.at(-1).end } : null;
  }

  isWhole({ start, end }) {
    this.#edges ??= new Set(this.tokens.flatMap((token) => [token.start, token.end]));
    return this.#edges.has(start) && this.#edges.has(end);
  }

  occurrences(words) {
    const ranges = [];
    for (let start = this.text.indexOf(words); start >= 0; start = this.text.indexOf(words, start + 1)) {
      ranges.push({ start, end: start + words.length });
    }
    return ranges;
  }

  // A range with its "start" or "end" one token further in a direction, or null if it cannot go there.
  withEdgeMoved(range, edge, direction) {
    const token =
      direction > 0
        ? this.tokens.find((each) => each[edge] > range[edge])
        : this.tokens.findLast((each) => each[edge] < range[edge]);
    const moved = token && { start: range.start, end: range.end, [edge]: token[edge] };
    return moved && moved.start < moved.end ? moved : null;
  }
}
