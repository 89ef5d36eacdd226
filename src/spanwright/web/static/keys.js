// Keyboard shortcuts that work under any layout, and leave an input method its keys.

import { element, fill, find } from "./dom.js";

const ARROWS = { ArrowRight: "→", ArrowLeft: "←", ArrowDown: "↓", ArrowUp: "↑" };
const TAKEN_BY_INPUT_METHOD = 229;

// Whether a key belongs to a composition. Safari sends the key that ends one after compositionend.
export const isComposing = (event) =>
  event.isComposing || (event.keyCode === TAKEN_BY_INPUT_METHOD && !/^(Key|Digit|Bracket)/.test(event.code));

// A key's name, such as "Enter", "Shift+X", "→", "?" or "3".
function keyName(event) {
  const command = [(event.ctrlKey || event.metaKey) && "Ctrl", event.altKey && "Alt"];
  const join = (...parts) => parts.filter(Boolean).join("+");
  // Some layouts need AltGr for these symbols, and Shift for digits.
  if (/^[?[\]]$/.test(event.key) && !event.metaKey) return event.key;
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code)?.[1];
  if (digit && (event.key.length === 1 || event.key === "Process")) return join(...command, digit);
  // A layout without Latin letters, or an input method, still has the keys' places.
  const isLatin = /^[ -~]+$/.test(event.key) && event.key !== "Process";
  const place = { BracketLeft: "[", BracketRight: "]" }[event.code] ?? event.code.replace("Key", "");
  const typed = ARROWS[event.key] ?? (isLatin ? event.key : place);
  return join(...command, event.shiftKey && "Shift", typed.length === 1 ? typed.toUpperCase() : typed);
}

// Call `handle(name, isRepeat)` for each key that is not meant for a field, a button, a dialog or an input
// method. It returns whether it took the key.
export function onShortcut(handle) {
  document.addEventListener("keydown", (event) => {
    const controls = `input, textarea, select, dialog${event.key === "Enter" ? ", button, a" : ""}`;
    const isForControl = event.target.closest(controls) || document.querySelector("dialog[open]");
    if (isForControl || isComposing(event)) return;
    if (handle(keyName(event), event.repeat)) event.preventDefault();
  });
}

// Open the page's #help-dialog. Each row is the names of its keys, and what they do.
export function showKeys(rows) {
  const keysOf = (names) => names.slice(0, 2).map((name) => element("kbd", {}, name));
  const row = ([names, words]) =>
    names.length > 0 && element("div", {}, element("dt", {}, words), element("dd", {}, keysOf(names)));
  fill(find("#help-dialog dl"), rows.map(row));
  find("#help-dialog").showModal();
}
