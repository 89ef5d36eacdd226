// Saving in the background. The latest value for each path waits in the browser's storage until the server
// has it, so it outlives a reload and a killed server. Put no document text in it.

import { callUntilAnswered } from "./api.js";

export class Outbox {
  #prefix;
  #sending = Promise.resolve();

  // `owner` tells apart the databases that are served at one address in turn.
  constructor(owner) {
    this.#prefix = `outbox ${owner} `;
    addEventListener("beforeunload", (event) => this.#waiting().length && event.preventDefault());
  }

  put(path, body) {
    localStorage.setItem(this.#prefix + path, JSON.stringify(body));
    return this.flush();
  }

  // Resolves when the server has everything, including what an earlier page left.
  flush() {
    const send = () => this.#send();
    this.#sending = this.#sending.then(send, send);
    return this.#sending;
  }

  #waiting() {
    return Object.keys(localStorage).filter((name) => name.startsWith(this.#prefix));
  }

  async #send() {
    for (const name of this.#waiting()) {
      const body = localStorage.getItem(name);
      if (body === null) continue; // another tab has sent it
      await callUntilAnswered("PUT", name.slice(this.#prefix.length), JSON.parse(body)).catch((refusal) => {
        // A value for something that is gone must not hold up the rest.
        if (refusal.status !== 404) throw refusal;
      });
      if (localStorage.getItem(name) === body) localStorage.removeItem(name);
    }
  }
}
