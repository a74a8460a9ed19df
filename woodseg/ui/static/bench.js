// What one tab knows: its site, the sample in view, and what is chosen in it.
//
// Events: "site" (the list), "sample" (another is in view), "view" (it was edited), "choice",
// "point" (a row is pointed at), "outbox", "dating", "tool".

import { recall, remember } from "./memory.js";
import { Refusal } from "./server.js";

const REMEMBERED_VIEWS = 20;

export class Bench {
  key = null; // of the sample in view
  saved = null; // that sample as the server last gave it
  view = null; // and with the edits that are still on their way
  choice = null; // what is selected
  pointed = null; // the row of the table that is pointed at, anywhere
  dating = null;
  #listeners = {};
  #answers = 0;
  #bySteps = new Map();

  constructor(root, task, server, site) {
    Object.assign(this, { root, task, server, site, place: `${site.name}:${task}` });
  }

  $ = (id) => this.root.getElementById(id);
  row = (key) => this.site.samples.find((row) => row.key === key);
  recall = (name) => recall(`${this.place}:${name}`);
  remember = (name, value) => remember(`${this.place}:${name}`, value);

  get visible() {
    return this.root.host.offsetParent !== null && !document.hidden;
  }

  on(events, listener) {
    for (const event of events.split(" ")) (this.#listeners[event] ??= []).push(listener);
  }

  emit(event, ...details) {
    for (const listener of this.#listeners[event] ?? []) listener(...details);
  }

  async open(key) {
    if (key === this.key) return;
    this.emit("leaving");
    Object.assign(this, { key, saved: null, view: null, choice: null, pointed: null, failure: "" });
    this.#bySteps.clear();
    this.remember("key", key);
    this.emit("sample");
    if (key) await this.reload();
  }

  async reload() {
    const [key, answers] = [this.key, this.#answers];
    if (this.loading === key) return;
    this.loading = key;
    try {
      const answer = await this.server.json(`samples/${key}`);
      // The answer to an edit is at least as new.
      if (key === this.key && (answers === this.#answers || !this.saved)) this.#take(answer);
    } catch (error) {
      if (key === this.key && error instanceof Refusal) this.failure = error.message;
      this.emit("outbox");
    }
    if (this.loading === key) this.loading = null;
  }

  /** An action as woodseg/ui/server/actions.py takes it. It is shown at once. */
  act(action, key = this.key) {
    this.outbox.add(key, action);
    if (key === this.key) this.#foresee();
    this.emit("outbox");
  }

  edit(record, more = {}) {
    this.act({ kind: "edit", edit: record, ...more });
  }

  answered(letter, answer) {
    if (letter.key === this.key) {
      this.#answers++;
      if (answer) this.#take(answer);
      else this.#foresee();
    }
    this.emit("outbox");
    this.emit("answer", letter, answer);
  }

  choose(choice) {
    this.choice = choice;
    this.emit("choice");
  }

  point(row, from) {
    if (row === this.pointed) return;
    this.pointed = row;
    this.emit("point", from);
  }

  #take(answer) {
    const first = !this.saved;
    this.saved = this.editor.decode(answer);
    this.failure = "";
    for (const steps of this.#bySteps.keys()) {
      const undoneForGood = steps > answer.steps && !answer.can_redo;
      if (undoneForGood || Math.abs(steps - answer.steps) > REMEMBERED_VIEWS)
        this.#bySteps.delete(steps);
    }
    this.#bySteps.set(answer.steps, this.saved);
    this.#foresee(first);
  }

  #foresee(first = false) {
    if (!this.saved) return;
    const known = new Map(this.#bySteps);
    let view = this.saved;
    for (const action of this.outbox.actionsFor(this.key)) {
      const steps = view.steps + (action.kind === "undo" ? -1 : 1);
      if (action.kind === "undo") view = { ...(known.get(steps) ?? view), steps, can_redo: true };
      else if (action.kind === "redo")
        view = { ...(known.get(steps) ?? view), steps, can_undo: true };
      else
        known.set(
          steps,
          (view = { ...this.#after(view, action), steps, can_undo: true, can_redo: false }),
        );
    }
    this.view = view;
    if (first) this.emit("opened");
    this.emit("view");
  }

  #after(view, action) {
    const { kind, checked = view.record.checked } = action.edit ?? {};
    return kind === "describe"
      ? { ...view, record: { ...view.record, checked } }
      : this.editor.foresee(view, action);
  }
}
