// Edits on their way to the server. Each stays in the browser's storage until it is answered.

import { forget, recallAll, remember, token } from "./memory.js";
import { pause } from "./server.js";

export class Outbox {
  sent = 0; // counts every edit, so that an export can tell that it was overtaken
  trouble = "";
  #busy = new Set();

  constructor(bench) {
    this.bench = bench;
    this.prefix = `${bench.place}:outbox:`;
    this.waiting = recallAll(this.prefix).sort((a, b) => a.order - b.order);
    this.#send();
  }

  add(key, action) {
    const order = Math.max(Date.now(), (this.waiting.at(-1)?.order ?? 0) + 1);
    const letter = { key, order, action: { id: token(), ...action } };
    remember(this.prefix + letter.action.id, letter);
    this.waiting.push(letter);
    this.sent++;
    this.#send();
  }

  actionsFor(key) {
    return this.waiting.filter((letter) => letter.key === key).map((letter) => letter.action);
  }

  async emptied() {
    while (this.waiting.length) await pause(30);
  }

  /** A sample's edits go one by one. The sample in view does not wait for the others. */
  #send() {
    for (const letter of this.waiting) {
      const othersBusy = [...this.#busy].filter((key) => key !== this.bench.key).length;
      if (!this.#busy.has(letter.key) && (letter.key === this.bench.key || othersBusy < 2))
        this.#deliver(letter);
    }
  }

  /** An undo that was meant for a refused edit must not take back the one before it. */
  #undoing(refused) {
    if (refused.action.kind === "undo") return [];
    let depth = 0;
    const own = this.waiting.filter((letter) => letter.key === refused.key);
    const undo = own.find((letter) => !(depth += letter.action.kind === "undo" ? -1 : 1));
    return undo ? [undo] : [];
  }

  async #deliver(letter) {
    const { bench } = this;
    let answer;
    this.#busy.add(letter.key);
    try {
      answer = await bench.server.insist(
        `samples/${letter.key}`,
        { method: "POST", json: letter.action, seconds: 90 },
        (error) => {
          this.trouble = error.message;
          bench.emit("outbox");
        },
      );
    } catch (refusal) {
      bench.notices.refused(bench.row(letter.key)?.id, refusal.message);
    }
    this.trouble = "";
    for (const done of answer ? [letter] : [letter, ...this.#undoing(letter)]) {
      this.waiting.splice(this.waiting.indexOf(done), 1);
      forget(this.prefix + done.action.id);
    }
    this.#busy.delete(letter.key);
    this.#send();
    bench.answered(letter, answer);
  }
}
