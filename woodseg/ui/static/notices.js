// Messages and questions, which are on screen wherever the page is scrolled to.

import { button, fill, h } from "./dom.js";

const SHOWN_MS = 8000,
  MOST_SHOWN = 3;

export class Notices {
  #refusals = new Map();

  constructor(bench) {
    this.bench = bench;
  }

  /** A bad one stays until it is closed. `offer` is a button's label and what it does. */
  say(text, { bad = false, offer, lasting = bad } = {}) {
    const box = this.bench.$("notices");
    for (const old of [...box.children]) if (old.firstChild.textContent === text) old.remove();
    const notice = h(
      "div",
      { class: bad ? "notice bad" : "notice" },
      h("span", {}, text),
      offer && button(offer[0], () => (notice.remove(), offer[1]()), { class: "primary" }),
      button("×", () => notice.remove(), { "aria-label": "Close" }),
    );
    box.append(notice);
    if (box.children.length > MOST_SHOWN) box.firstChild.remove();
    if (!lasting) setTimeout(() => notice.remove(), offer ? 2 * SHOWN_MS : SHOWN_MS);
    return notice;
  }

  /** One notice for all the samples that were refused for one cause. */
  refused(id = "A sample", cause) {
    const old = this.#refusals.get(cause);
    const ids = new Set([...(old?.notice.isConnected ? old.ids : []), id]);
    old?.notice.remove();
    const named = ids.size > 3 ? `${ids.size} samples` : [...ids].join(", ");
    this.#refusals.set(cause, { ids, notice: this.say(`${named}: ${cause}.`, { bad: true }) });
  }

  clear() {
    fill(this.bench.$("notices"));
  }

  /** Resolves to the label that was chosen, or to "". The first answer is the usual one. */
  ask(title, content, answers = [], wayOut = "Cancel") {
    const dialog = this.bench.$("dialog");
    const choices = answers.map((label, index) =>
      h("button", { value: label, class: index ? null : "primary" }, label),
    );
    const buttons = h(
      "div",
      { class: "buttons" },
      choices,
      button(wayOut, () => dialog.close()),
    );
    fill(dialog, h("form", { method: "dialog" }, h("h2", {}, title), content, buttons));
    dialog.setAttribute("aria-label", title);
    dialog.returnValue = "";
    dialog.showModal();
    return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue)));
  }
}
