// The Cells tab's own part: its layers, selection, tools and commands.

import { figure, fillFor } from "../dom.js";
import { between, encloses, nearestOn, pointOf } from "../viewer/geometry.js";
import { CHOSEN } from "../viewer/paint.js";
import { Tiles } from "../viewer/tiles.js";
import { drawOutlines, drawSection } from "./draw.js";
import { columns, plots, summary } from "./figures.js";
import {
  bent,
  decode,
  foresee,
  nameOf,
  nearestBoundary,
  readOutlines,
  rowAt,
  sketch,
} from "./model.js";

// The spacing of the files on screen from which a cell can be added, and from which all are outlined.
const CLICKABLE_PX = 10,
  OUTLINED_PX = 28,
  REACH_PX = 6;

export class CellEditor {
  purpose = "Measure vessels, fibres and annual rings in micrographs of transverse sections.";
  scaleHint = "e.g. 0.85 µm";
  usualRuler = "100 µm";
  decode = decode;
  foresee = foresee;
  columns = columns;
  plots = plots;

  constructor(bench) {
    this.bench = bench;
    const act = (kind) => (points) => bench.act({ kind, points });
    const addBoundary = (xy) =>
      bench.viewer.camera.inImage(xy) && {
        cursor: "copy",
        hint: "Click to add a ring boundary",
        click: () => act("add_boundary")([xy]),
        show: (paint) => paint.line(sketch(bench.view, xy), bench.view.closed, CHOSEN, 1, [3, 4]),
      };
    const region = "Click round the region, and then Finish. You can pan and zoom meanwhile.";
    this.tools = [
      {
        label: "Split",
        key: "S",
        count: 2,
        stays: true,
        help: "split a cell",
        hint: "Click on either side of a cell, where its new wall ends.",
        finish: act("split_cell"),
      },
      {
        label: "Merge",
        key: "M",
        count: 2,
        stays: true,
        help: "merge two cells",
        hint: "Click two neighbouring cells.",
        hints: ["Click one cell", "Click its neighbour"],
        finish: act("merge_cells"),
      },
      {
        label: "Exclude",
        key: "X",
        least: 3,
        help: "take a region out of the analysed area",
        hint: region,
        finish: act("exclude_region"),
      },
      {
        label: "Restore",
        key: "U",
        least: 3,
        help: "take a region into the analysed area",
        hint: region,
        finish: act("restore_region"),
      },
      {
        label: "Add boundary",
        key: "A",
        help: "add a ring boundary",
        hint: "Click where a ring ends. Under Edit, boundaries are dragged and removed.",
        aim: addBoundary,
      },
      {
        label: "Bark side",
        key: "B",
        count: 2,
        help: "say which way the bark lies",
        hint: "Click any point, and then one nearer the bark.",
        hints: ["Click any point", "Click nearer the bark"],
        finish: act("set_bark_direction"),
      },
    ];
    const onThing = (label, keys, help, kindFor) => {
      const run = (thing) => (act(kindFor(thing))([thing.xy]), bench.choose(null));
      const pointedAt = () => !this.chosen && bench.tools.aim?.thing;
      return [
        {
          label,
          keys,
          help,
          group: "strip",
          shown: () => this.chosen && kindFor(this.chosen),
          run: () => run(this.chosen),
        },
        { keys, enabled: () => pointedAt() && kindFor(pointedAt()), run: () => run(pointedAt()) },
      ];
    };
    this.commands = [
      ...onThing("Remove", ["Delete", "Backspace"], "remove the cell or the boundary", (thing) =>
        thing.id ? "remove_cell" : "remove_boundary",
      ),
      ...onThing(
        "Change class",
        ["V"],
        "make a vessel a fibre, or a fibre a vessel",
        (thing) => thing.id && "change_class",
      ),
      { keys: [","], help: "go to the next ring inwards", run: () => this.#step(-1) },
      { keys: ["."], help: "go to the next ring outwards", run: () => this.#step(1) },
    ];
    bench.on("sample", () => {
      for (const layer of [this.tint, this.outlines]) layer?.close();
      [this.tint, this.outlines] = [
        new Tiles(bench, "tint"),
        new Tiles(bench, "outlines", readOutlines),
      ];
    });
    bench.on("sample view", () => {
      this.tint.version = this.outlines.version = bench.saved?.version;
      fillFor(bench.$("summary"), bench.saved?.version, () => bench.saved && summary(bench.saved));
    });
    bench.on(
      "answer",
      (letter) => ["undo", "redo"].includes(letter.action.kind) && bench.choose(null),
    );
  }

  get chosen() {
    return this.bench.choice?.thing;
  }

  chosenRow = () => this.bench.choice?.row ?? null;
  hint = () =>
    "Click a cell to select it, or a missed lumen to add it. Yellow lines end the rings. Dark areas are not analysed.";
  describe = () => this.chosen?.text;
  drawUnder = (context, camera, density) => this.tint.draw(context, camera, density);

  draw(paint, view) {
    const pitch = view.pitch_px * paint.camera.zoom;
    if (pitch >= OUTLINED_PX) drawOutlines(paint, view, this.#cellsInView());
    else if (pitch >= CLICKABLE_PX) this.#tiles(); // sent for now, since a finger does not hover
    drawSection(paint, view, {
      chosen: this.chosen,
      washed: !this.bench.tools.pointer, // or the cells that one is judging would change colour
      pointed: this.bench.pointed ?? (this.chosen ? null : this.chosenRow()),
    });
  }

  visitRow(row) {
    const { view, viewer } = this.bench;
    if (row + 1 >= view.edges.length) return;
    const middles = Array.from({ length: view.points }, (_, ray) =>
      between(pointOf(view.edges[row], ray), pointOf(view.edges[row + 1], ray), 0.5),
    );
    const seen = middles.filter(viewer.camera.inImage);
    this.bench.choose({ row });
    if (seen.length && !viewer.camera.fitted) viewer.visit(seen[seen.length >> 1], 1, 0);
  }

  aim(xy, pointer) {
    const { bench } = this,
      { view } = bench,
      { camera } = bench.viewer;
    if (!camera.inImage(xy)) return null;
    const row = rowAt(view, xy),
      near = nearestBoundary(view, xy),
      reach = (pointer.kind === "touch" ? 2.5 : 1) * REACH_PX;
    const offer = (thing, doings) => ({
      row,
      thing,
      cursor: "pointer",
      hint: `${thing.text}: ${doings}`,
      click: () => bench.choose({ thing, row }),
      show: (paint) => paint.line(thing.line, Boolean(thing.id) || view.closed, CHOSEN, 2),
    });
    if (near?.distance * camera.zoom < reach) {
      const drag = (to) => ({
        show: (paint) => paint.line(bent(view, near.line, to), view.closed, CHOSEN, 2),
        drop: () => (
          bench.choose(null),
          bench.act({ kind: "move_boundary", points: [near.xy, to] })
        ),
      });
      const thing = {
        line: near.line,
        xy: near.xy,
        text: `The end of ${nameOf(view, near.index)}`,
      };
      const draggable = pointer.kind !== "touch" || this.chosen?.line === near.line;
      return {
        ...offer(thing, "drag to move, Delete to remove"),
        cursor: "move",
        drag: draggable && drag,
      };
    }
    const cell = this.#cellAt(xy);
    if (cell) {
      const name = view.tissues.find((tissue) => tissue.code === cell.code).name;
      const diameter = 2 * Math.sqrt(cell.area / Math.PI) * (view.scale ? 1000 * view.scale.mm : 1);
      return offer(
        { ...cell, xy, text: `${name} ${cell.id}, ${figure(diameter)} ${view.unit}` },
        "click to select, Delete to remove",
      );
    }
    if (view.pitch_px * camera.zoom < CLICKABLE_PX) {
      const click = () =>
        bench.viewer.move(() =>
          camera.zoomBy(OUTLINED_PX / (view.pitch_px * camera.zoom), pointer.at),
        );
      return { row, cursor: "zoom-in", hint: "Click to zoom in", click };
    }
    const click = () => (bench.choose(null), bench.act({ kind: "add_cell", points: [xy] }));
    return this.#hasOutlines()
      ? { row, cursor: "copy", hint: "Click to add a cell", click }
      : { row, cursor: "progress" };
  }

  #tiles = () =>
    this.outlines.inView(this.bench.viewer.camera).map((place) => this.outlines.get(place));
  #hasOutlines = () => this.#tiles().every(Boolean);
  #cellsInView = () => this.#tiles().flatMap((cells) => cells ?? []);

  #cellAt(xy) {
    const slackPx = Math.max(0.7, 1 / this.bench.viewer.camera.zoom); // outlines run through the middles of pixels
    const near = this.#cellsInView().filter(
      ({ line, area }) =>
        Math.abs(line[0] - xy[0]) + Math.abs(line[1] - xy[1]) < 8 * Math.sqrt(area) + 4,
    );
    return (
      near.find(({ line }) => encloses(line, xy)) ??
      near.find(({ line }) => nearestOn(line, xy, true).distance < slackPx)
    );
  }

  #step(way) {
    const count = this.bench.view.edges.length - 1;
    this.visitRow(((this.chosenRow() ?? (way > 0 ? -1 : 0)) + way + count) % count);
  }
}
