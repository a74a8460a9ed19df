// The Rings tab's own part: its selection, tools and commands.

import { figure, h } from "../dom.js";
import { pointOf } from "../viewer/geometry.js";
import { aimAtRadius, aimAtRings } from "./aim.js";
import { drawRings, labelRay } from "./draw.js";
import { columns, plots } from "./figures.js";
import { foresee } from "./foresee.js";
import { decode, locate, nameOf, ringAt, widthAt } from "./model.js";
import { retrace } from "./retrace.js";

export class RingEditor {
  purpose = "Measure tree rings in scans of cores, photographs of discs, and CT slices.";
  scaleHint = "e.g. 1200 dpi";
  usualRuler = "10 mm";
  decode = decode;
  foresee = foresee;
  columns = columns;
  plots = (view) => plots(view, this.bench.dating);
  aim = (xy, pointer) => aimAtRings(this, xy, pointer);
  #visited = null; // how far from the pith the last chosen boundary lay, which outlasts its removal

  constructor(bench) {
    this.bench = bench;
    bench.on("sample", () => (this.#visited = null));
    this.tools = [
      {
        label: "Draw a path",
        key: "W",
        least: 2,
        help: "find the rings along a path of your own",
        hint: "Click along the wood, from the pith to the bark, and then Finish. You can pan and zoom meanwhile.",
        hints: ["Click the pith end"],
        finish: (points) => this.#tracePath(points),
      },
      {
        label: "Radius",
        key: "U",
        help: "measure a disc along a radius",
        hint: "Click to add a radius, or on one to remove it. A .pos file holds one radius: the first, or else the one straight up.",
        shown: () => bench.view.pith,
        aim: (xy) => bench.view.pith && aimAtRadius(bench, xy),
      },
    ];
    const onRing = (label, keys, help, run, fits = () => true) => [
      {
        label,
        keys,
        help,
        group: "strip",
        shown: () => this.chosen && fits(this.chosen),
        run: () => run(this.chosen),
      },
      {
        keys,
        enabled: () => !this.chosen && bench.tools.aim?.ring && fits(bench.tools.aim.ring),
        run: () => run(bench.tools.aim.ring),
      },
    ];
    const doubts = () => bench.view.rings.some((ring) => ring.doubt);
    this.commands = [
      ...onRing(
        "Confirm",
        ["C"],
        "confirm a doubtful boundary",
        (ring) => this.edit(ring, { kind: "confirm_ring" }),
        (ring) => ring.doubt,
      ),
      ...onRing(
        "Remove",
        ["Delete", "Backspace"],
        "remove the boundary",
        (ring) => (this.edit(ring, { kind: "remove_ring" }), bench.choose(null)),
      ),
      ...onRing("Absent", ["X"], "mark an absent ring just outside the boundary", (ring) =>
        this.edit(ring, { kind: "mark_absent", count: 1 }),
      ),
      ...onRing(
        "Not absent",
        ["Shift+X"],
        "take such a mark off",
        (ring) => this.edit(ring, { kind: "mark_absent", count: -1 }),
        (ring) => ring.absent,
      ),
      ...onRing("Year…", ["Y"], "give the ring a known year", (ring) => this.#date(ring)),
      {
        label: "Count it",
        help: "count the unfinished ring as the last ring",
        group: "strip",
        shown: () => bench.view.unfinished.length && !bench.choice && !bench.tools.tool,
        run: () => bench.edit({ kind: "count_unfinished" }),
      },
      {
        label: "Swap bark end",
        keys: ["B"],
        help: "take the other end for the bark",
        group: "tools",
        shown: () => bench.view.path,
        run: () => retrace(bench, { kind: "reverse" }, { kind: "swap_ends" }),
      },
      {
        label: "Next doubtful",
        keys: ["D"],
        help: "go to the next doubtful boundary, from the bark inwards",
        group: "go",
        enabled: doubts,
        run: () => this.#step(-1, true),
      },
      {
        keys: ["Shift+D"],
        help: "go to the doubtful one before",
        enabled: doubts,
        run: () => this.#step(1, true),
      },
      { keys: [","], help: "choose the next boundary inwards", run: () => this.#step(-1) },
      { keys: ["."], help: "choose the next boundary outwards", run: () => this.#step(1) },
    ];
  }

  /** A boundary that was chosen before the server had named it is found by its place. */
  get chosen() {
    const { view, choice } = this.bench;
    if (!choice?.ring || !view?.rings.length) return undefined;
    const { id, xy } = choice.ring;
    return (
      view.rings.find((ring) => ring.id === id) ??
      (typeof id === "string" ? view.rings[locate(view, xy).nearest] : undefined)
    );
  }

  chosenRow = () => this.chosen?.row ?? null;
  visitRow = (row) => this.#visit(ringAt(this.bench.view, row));

  rowInView() {
    const { view, viewer } = this.bench;
    if (view.rings.length) return view.rings[locate(view, viewer.camera.centre).nearest].row;
  }

  select(ring) {
    this.#visited = ring.along;
    this.bench.choose({ ring });
  }

  edit(ring, record) {
    this.bench.edit(record, this.#naming(ring));
  }

  draw(paint, view) {
    drawRings(paint, view, {
      chosen: this.chosen,
      pointed: this.bench.pointed,
      suggested: this.bench.suggested?.(),
    });
  }

  hint() {
    const { rings, unfinished, closed } = this.bench.view;
    if (!rings.length)
      return "No rings were found. Draw a path across them, from the pith to the bark.";
    const usual = `Click the wood to add a boundary. Drag one to move it, with Shift to ${closed ? "move it whole" : "bend it"}.`;
    return unfinished.length ? `${usual} The dotted line ends an unfinished ring.` : usual;
  }

  describe() {
    const { view, saved } = this.bench,
      ring = this.chosen;
    const width = view === saved && ring && view.table[`width_${view.unit}`][ring.row];
    return (
      ring &&
      [
        nameOf(view, ring),
        width && `${figure(width)} ${view.unit}`,
        ring.doubt && `doubtful: ${ring.doubt}`,
      ]
        .filter(Boolean)
        .join(" · ")
    );
  }

  /** Close enough to judge the rings round a point. */
  lookAt(xy) {
    const { view, viewer } = this.bench,
      { nearest, ray } = locate(view, xy);
    const widths = [-2, -1, 0, 1, 2].map((by) => widthAt(view, Math.max(nearest + by, 0), ray));
    viewer.visit(xy, widths.sort((a, b) => a - b)[2], Math.min(48, viewer.camera.screen[0] / 12));
  }

  #naming = (ring) =>
    typeof ring.id === "string" ? { boundary: 0, points: [ring.xy] } : { boundary: ring.id };

  #visit(ring) {
    if (!ring) return;
    const { view, viewer } = this.bench,
      usual = labelRay(view, viewer.camera);
    this.select(ring);
    this.lookAt(
      pointOf(ring.line, ring.seen?.[usual] === 0 ? Math.max(ring.seen.indexOf(1), 0) : usual),
    );
  }

  #step(way, doubtful = false) {
    const { rings } = this.bench.view,
      from = this.chosen?.along ?? this.#visited ?? -way * Infinity;
    const inTurn = (way < 0 ? rings.toReversed() : rings).filter((ring) => ring.doubt || !doubtful);
    this.#visit(inTurn.find((ring) => way * (ring.along - from) > 0) ?? inTurn[0]);
  }

  async #date(ring) {
    const { bench } = this,
      { key, view } = bench;
    const box = h("input", {
      value: view.last_year === null ? "" : view.first + ring.row,
      autofocus: "",
      required: "",
      onfocus: () => box.select(),
    });
    const content = [
      h("label", {}, "Year", box),
      h(
        "p",
        { class: "quiet" },
        "The other rings are counted from it, and it keeps its year through edits.",
      ),
    ];
    if (await bench.notices.ask(`The year of ${nameOf(view, ring)}`, content, ["Set the year"])) {
      bench.act({ kind: "year", text: box.value, ...this.#naming(ring) }, key);
    }
  }

  async #tracePath(points) {
    const { bench } = this,
      keeping = bench.view.path && { kind: "set_path", path_xy: points };
    if (!(await retrace(bench, { kind: "trace", points }, keeping)))
      bench.tools.use(this.tools[0], points);
  }
}
