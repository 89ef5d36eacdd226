// Talking to the server, and showing what went wrong in the page's #problem bar.

import { element, find } from "./dom.js";
import { language, say } from "./words.js";

const token = new URLSearchParams(location.search).get("token");
const NO_ANSWER = [0, 502, 503, 504];
const [FIRST_WAIT, LONGEST_WAIT] = [250, 2000];

export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export async function call(method, path, body) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const cutOff = () => Promise.reject(new Refusal(say("unreachable"), 0));
  const response = await fetch(`api/${path}`, { method, headers, body: JSON.stringify(body) }).catch(cutOff);
  if (response.ok) return response.json().catch(cutOff);
  if (response.status === 401) throw new Refusal(say("wrongToken"), 401);
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  throw new Refusal(answer[language] ?? answer.detail, response.status);
}

// Download a file. The browser asks for it without our headers, so the token goes in the address.
export function download(path, name) {
  const href = `api/${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams({ token })}`;
  element("a", { href, download: name }).click();
}

// Send a change until the server answers. Every try has the same `request` id, by which the server knows
// one that it has carried out already.
export async function callUntilAnswered(method, path, body) {
  const request = crypto.getRandomValues(new Uint32Array(4)).join("-");
  for (let wait = FIRST_WAIT; ; wait = Math.min(2 * wait, LONGEST_WAIT)) {
    try {
      const answer = await call(method, path, { ...body, request });
      if (wait > FIRST_WAIT) showProblem(null);
      return answer;
    } catch (refusal) {
      if (!NO_ANSWER.includes(refusal.status)) throw refusal;
      showProblem(refusal.message);
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }
}

export function showProblem(message) {
  find("#problem").hidden = !message;
  find("#problem span").textContent = message ?? "";
}

addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Refusal) event.preventDefault();
  showProblem(event.reason.message);
});
find("#problem button").addEventListener("click", () => showProblem(null));
