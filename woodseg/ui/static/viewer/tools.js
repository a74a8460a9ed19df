// What a click would do, and doing it.
//
// The editor's `aim(xy, pointer)` gives {hint, cursor, row, show(paint), click(), drag}, where
// `drag(xy)` gives {show(paint), drop()} for a thing that is held at xy. A tool has a `label` and a
// `hint`, and either its own `aim`, or `finish(points)` for `count` points or for `least` or more.

import { fillFor, h, setText } from "../dom.js";
import { apart } from "./geometry.js";
import { CHOSEN, GUIDE } from "./paint.js";

export class Tools {
  tool = null; // null is plain editing
  points = [];
  pointer = null;
  aim = null;
  held = null;

  constructor(bench) {
    this.bench = bench;
    const ruler = {
      label: "Ruler",
      key: "R",
      count: 2,
      help: "set the scale from a ruler in the image",
      hint: "Click both ends of a known length.",
      finish: (points) => this.#ruler(points),
    };
    this.all = [...bench.editor.tools, ruler];
    bench.commands.add(
      {
        label: "Edit",
        keys: ["E"],
        help: "add, move and remove",
        group: "tools",
        pressed: () => !this.tool,
        run: () => this.use(null),
      },
      ...this.all.map((tool) => ({
        ...tool,
        keys: [tool.key],
        group: "tools",
        pressed: () => this.tool === tool,
        run: () => this.use(this.tool === tool ? null : tool),
      })),
      {
        label: "Finish",
        keys: ["F"],
        help: "finish a path or a region",
        group: "strip",
        primary: true,
        shown: () => this.tool?.least,
        enabled: () => this.points.length >= this.tool.least,
        run: () => this.finish(),
      },
      {
        keys: ["Backspace", "Delete"],
        help: "take back the last point",
        enabled: () => this.points.length,
        run: () => this.takeBack(),
      },
      {
        label: "Cancel",
        keys: ["Escape"],
        help: "leave a tool, or let go",
        group: "strip",
        shown: () => this.tool,
        run: () => this.use(null),
      },
      {
        keys: ["Escape"],
        help: "choose nothing, and close messages",
        run: () => (this.lift(), bench.choose(null), bench.notices.clear()),
      },
      ...bench.editor.commands,
    );
    bench.on("sample", () =>
      Object.assign(this, { tool: null, points: [], aim: null, held: null }),
    );
    bench.on("opened", () => {
      const { key, label, points } = bench.recall("drawing") ?? {};
      if (key === bench.key && points.length)
        this.use(
          this.all.find((tool) => tool.label === label),
          points,
        );
    });
    bench.on("sample view choice tool dating", () => this.#showStrip());
  }

  use(tool, points = []) {
    Object.assign(this, { tool, points, held: null });
    this.bench.remember("drawing", { key: this.bench.key, label: tool?.label, points });
    if (tool) this.bench.choose(null);
    this.bench.emit("tool");
    this.bench.$("viewer").focus({ preventScroll: true });
  }

  takeBack() {
    return this.points.length > 0 && (this.use(this.tool, this.points.slice(0, -1)), true);
  }

  finish() {
    const { tool, points } = this;
    if (!(points.length >= (tool?.count ?? tool?.least))) return false;
    this.use(tool.stays ? tool : null);
    tool.finish(points);
    return true;
  }

  hover(pointer) {
    this.pointer = pointer;
    this.bench.viewer.redraw();
  }

  lift() {
    if (this.pointer) this.bench.point(null);
    this.held = this.aim = null;
    this.hover(null);
  }

  click(pointer) {
    this.hover(pointer);
    this.aimAgain();
    this.aim?.click?.();
  }

  pickUp(pointer) {
    this.hover(pointer);
    this.aimAgain();
    return (this.held = this.aim?.drag);
  }

  putDown(pointer) {
    const { held } = this;
    this.held = null;
    this.hover(pointer);
    held?.(this.#xy()).drop();
  }

  /** For every frame, since the wood under a still pointer changes too. */
  aimAgain() {
    const { bench, tool, pointer } = this;
    if (!pointer || !bench.view) this.aim = null;
    else if (this.held) this.aim = { cursor: "grabbing", ...this.held(this.#xy()) };
    else if (tool && !tool.aim) this.aim = this.#aimAtPoints(this.#xy());
    else
      this.aim = bench.viewer.hidden
        ? { hint: "The overlay is hidden: press H to edit" }
        : (tool ?? bench.editor).aim(this.#xy(), pointer);
    bench.viewer.element.style.cursor = this.aim?.cursor ?? "grab";
    if (pointer) bench.point(this.aim?.row ?? null, "picture");
    if (pointer?.kind === "keys" || this.spoken) this.#showStrip();
  }

  draw(paint) {
    const { points, aim, pointer } = this;
    const line = pointer && points.length && !this.held ? [...points, this.#xy()] : points;
    paint.line(line.flat(), this.tool?.least === 3 && line.length > 2, GUIDE, 2);
    for (const xy of points) paint.mark(xy, "circle", GUIDE, 4);
    aim?.show?.(paint);
    if (pointer?.kind === "keys") paint.mark(this.#xy(), "cross", CHOSEN, 12);
    if (aim?.hint) paint.label(aim.hint, this.#xy(), { by: [0, 44], forced: true });
  }

  #xy() {
    return this.bench.viewer.camera.toImage(this.pointer.at);
  }

  #aimAtPoints(xy) {
    const { tool, points } = this,
      { camera } = this.bench.viewer;
    const inside = (to) => to.map((at, axis) => Math.min(Math.max(at, 0), camera.size[axis] - 1));
    const index = points.findIndex((point) => apart(point, xy) * camera.zoom < 8);
    if (index < 0) {
      const click = () => (this.use(tool, [...points, inside(xy)]), tool.count && this.finish());
      return {
        cursor: "crosshair",
        hint: tool.hints?.[points.length] ?? "Click to set a point",
        click,
      };
    }
    const drag = (to) => ({
      show: (paint) => paint.mark(to, "circle", CHOSEN, 5),
      drop: () => this.use(tool, points.with(index, inside(to))),
    });
    const closes = tool.least === 3 && index === 0 && points.length > 2;
    return {
      cursor: "move",
      hint: closes ? "Click to finish" : "Drag to move this point",
      drag,
      click: () => closes && this.finish(),
    };
  }

  #showStrip() {
    const { bench, tool } = this,
      { $, editor, viewer, view } = bench;
    this.spoken =
      this.pointer?.kind === "keys" &&
      this.aim?.hint?.replace("Click", "Enter").replace(/drag/i, "Space");
    const chosen = view && (bench.suggested?.()?.text ?? editor.describe());
    setText($("hint"), !view ? "" : (tool?.hint ?? (this.spoken || chosen || editor.hint())));
    const buttons = view ? bench.commands.buttons("strip") : [];
    const state = [viewer.lighting, buttons.map((one) => one.outerHTML)];
    fillFor($("choices"), state, () => (viewer.lighting && !tool ? viewer.sliders() : buttons));
  }

  async #ruler(points) {
    const { bench } = this,
      { key } = bench,
      box = h("input", {
        value: bench.editor.usualRuler,
        autofocus: "",
        onfocus: () => box.select(),
      });
    if (
      await bench.notices.ask("How long is that?", h("label", {}, "Length", box), ["Set the scale"])
    ) {
      bench.act({ kind: "ruler", points, text: box.value }, key);
    }
  }
}
