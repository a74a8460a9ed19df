// Everything that a button or a key does. One list gives the buttons, the keys and the help.
//
// A command has a `label`, a `help`, `keys` and `run`, and may have `shown`, `enabled`, `pressed`,
// and a `group` of buttons: "head", "strip" or a part of the toolbar.

import { button, fillFor, h } from "./dom.js";

const GROUPS = ["history", "tools", "go", "look"];
const GESTURES = [
  ["Wheel, pinch", "zoom"],
  ["Drag", "pan, or move what is under the pointer"],
  ["Arrows", "in the picture: move the crosshair, with Shift in long steps"],
  ["Enter, Space", "click at the crosshair; pick up and put down"],
];

export class Commands {
  list = [];

  constructor(bench) {
    this.bench = bench;
    this.add({
      label: "Keys",
      keys: ["?"],
      help: "list the keys",
      group: "look",
      last: true,
      run: () => this.help(),
    });
    bench.on("sample view choice tool site dating", () => this.show());
    document.addEventListener("keydown", (event) => this.#key(event));
  }

  add(...commands) {
    this.list = [...this.list, ...commands].sort((a, b) => !!a.last - !!b.last);
  }

  show() {
    const { $ } = this.bench;
    const state = this.list.map((one) => [
      this.#shown(one),
      this.#enabled(one),
      this.#pressed(one),
    ]);
    fillFor($("tools"), state, () =>
      GROUPS.map((group) => h("span", { class: "buttons" }, this.buttons(group))),
    );
    fillFor($("head-commands"), state, () => this.buttons("head"));
  }

  buttons(group) {
    return this.list
      .filter((one) => one.group === group && this.#shown(one))
      .map((one) => {
        const key = one.keys?.[0];
        const element = button(one.label, () => this.#run(one), {
          title: one.help[0].toUpperCase() + one.help.slice(1) + (key ? ` (${key})` : ""),
          class: one.primary ? "primary" : null,
          "aria-label": one.name ?? one.label,
          "aria-disabled": !this.#enabled(one),
          "aria-pressed": this.#pressed(one),
        });
        if (key) element.append(h("kbd", {}, key));
        return element;
      });
  }

  help() {
    const keyed = this.list
      .filter((one) => one.keys && one.help)
      .map((one) => [one.keys.join(", "), one.help]);
    const rows = [...GESTURES, ...keyed].map(([keys, help]) =>
      h("tr", {}, h("th", { class: "words" }, keys), h("td", {}, help)),
    );
    this.bench.notices.ask("Keys", h("table", { tabindex: 0 }, rows), [], "Close");
  }

  #shown = (one) => !one.shown || Boolean(this.bench.view && one.shown());
  #pressed = (one) => one.pressed && Boolean(this.bench.view && one.pressed());
  #enabled = (one) =>
    Boolean(this.bench.view || one.always) &&
    this.#shown(one) &&
    (!one.enabled || Boolean(one.enabled()));

  #run(one) {
    if (this.#enabled(one)) one.run();
    this.show();
    // A button that has gone must not take the keyboard's place on the page with it.
    if (document.activeElement === document.body)
      this.bench.$("viewer").focus({ preventScroll: true });
  }

  #key(event) {
    const [target] = event.composedPath();
    const typing = target.matches("input:not([type=checkbox]), textarea, select");
    if (
      !this.bench.visible ||
      typing ||
      event.altKey ||
      event.defaultPrevented ||
      this.bench.$("dialog").open
    )
      return;
    const letter = /^[a-z]$/i.test(event.key);
    const name =
      (event.ctrlKey || event.metaKey ? "Ctrl+" : "") +
      (letter && event.shiftKey ? "Shift+" : "") +
      (letter ? event.key.toUpperCase() : event.key);
    const command = this.list.find((one) => one.keys?.includes(name) && this.#enabled(one));
    if (!command) return;
    event.preventDefault();
    this.#run(command);
  }
}
