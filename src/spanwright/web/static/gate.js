// The guard against double activation: one piece of work at a time, and no decision on what has only just
// appeared.

// Longer than a double click, and shorter than a look at anything.
const HOLD_MILLISECONDS = 600;

export class Gate {
  busy = false;
  #region;
  #timer = null;

  // While work is under way the region is aria-busy and takes no clicks. Its [data-decides] buttons are
  // aria-disabled whenever a decision would be ignored.
  constructor(region) {
    this.#region = region;
    const block = (event) => {
      if (!this.busy) return;
      event.preventDefault();
      event.stopPropagation();
    };
    region.addEventListener("click", block, { capture: true });
  }

  // Do the work, unless other work is under way.
  async run(work) {
    if (this.busy) return;
    this.busy = true;
    this.show();
    try {
      await work();
    } finally {
      this.busy = false;
      this.show();
    }
  }

  // The same for work that stores a decision, which is also ignored just after another.
  async decide(work) {
    if (this.#timer === null) await this.run(() => Promise.resolve(work()).finally(() => this.hold()));
  }

  // Ignore decisions for a moment: the next press may be the second half of the one that led here.
  hold() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.release(), HOLD_MILLISECONDS);
    this.show();
  }

  // End the hold, because the user has acted on what is shown.
  release() {
    clearTimeout(this.#timer);
    this.#timer = null;
    this.show();
  }

  // Show a <dialog> whose form has method="dialog". Resolves to the value of the button that closed it.
  ask(dialog) {
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) =>
      dialog.addEventListener("close", () => resolve(dialog.returnValue), { once: true }),
    ).finally(() => this.hold());
  }

  show() {
    this.#region.setAttribute("aria-busy", this.busy);
    for (const button of this.#region.querySelectorAll("[data-decides]")) {
      button.setAttribute("aria-disabled", this.busy || this.#timer !== null);
    }
  }
}
