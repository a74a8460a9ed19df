// The picture: tiles of the wood on one canvas, and what is drawn over it on another.

import { h } from "../dom.js";
import { Camera } from "./camera.js";
import { gestures } from "./gestures.js";
import { Paint } from "./paint.js";
import { Tiles } from "./tiles.js";

const SLENDER = 2.5; // an image so much wider than high gets the whole width

export class Viewer {
  camera = new Camera();
  hidden = false; // the overlay
  light = { Brightness: 1, Contrast: 1 };
  #frame = 0;
  #moved = true;

  constructor(bench) {
    this.bench = bench;
    this.element = bench.$("viewer");
    [this.wood, this.overlay] = ["wood", "overlay"].map((id) => bench.$(id).getContext("2d"));
    gestures(this, bench);
    new ResizeObserver(() => this.#resized()).observe(this.element);
    bench.on("leaving", () => this.#rememberPlace());
    bench.on(
      "sample",
      () => (this.tiles?.close(), (this.tiles = new Tiles(bench, "image")), this.redraw(true)),
    );
    bench.on("opened", () => this.#opened());
    bench.on("view choice point tool dating", () => this.redraw());
    addEventListener("pagehide", () => this.#rememberPlace());
    const zoom = (factor) => () => this.move((camera) => camera.zoomBy(factor));
    bench.commands.add(
      {
        label: "−",
        name: "Zoom out",
        keys: ["-"],
        help: "zoom out",
        group: "look",
        run: zoom(1 / 1.6),
      },
      {
        label: "+",
        name: "Zoom in",
        keys: ["+", "="],
        help: "zoom in",
        group: "look",
        run: zoom(1.6),
      },
      {
        label: "Fit",
        keys: ["0"],
        help: "show the whole image",
        group: "look",
        run: () => this.move((camera) => camera.fit()),
      },
      {
        label: "Hide",
        keys: ["H"],
        help: "hide or show what is drawn",
        group: "look",
        pressed: () => this.hidden,
        run: () => ((this.hidden = !this.hidden), bench.emit("tool")),
      },
      {
        label: "Light",
        keys: ["L"],
        help: "set the brightness and the contrast",
        group: "look",
        pressed: () => this.lighting,
        run: () => ((this.lighting = !this.lighting), bench.emit("tool")),
      },
    );
  }

  /** Change the camera. */
  move(change) {
    change(this.camera);
    this.redraw(true);
  }

  /** Go to a place, close enough that `spanPx` of the image covers `screenPx` or more. */
  visit(xy, spanPx, screenPx) {
    const zoom = Math.max(this.camera.zoom, Math.min(screenPx / spanPx, 6));
    this.move((camera) => camera.lookAt(xy, zoom));
    this.bench.tools.lift();
    this.element.scrollIntoView({ block: "nearest" });
  }

  redraw(moved = false) {
    this.#moved ||= moved;
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  sliders() {
    return Object.keys(this.light).map((name) => {
      const oninput = (event) => {
        this.light[name] = Number(event.target.value);
        const { Brightness, Contrast } = this.light;
        this.wood.canvas.style.filter =
          Brightness === 1 && Contrast === 1
            ? ""
            : `brightness(${Brightness}) contrast(${Contrast})`;
      };
      return h(
        "label",
        {},
        name,
        h("input", {
          type: "range",
          min: 0.4,
          max: 3,
          step: 0.05,
          value: this.light[name],
          "data-name": name,
          oninput,
        }),
      );
    });
  }

  #opened() {
    const { bench, camera } = this,
      { size } = bench.view,
      place = bench.recall("places")?.[bench.key];
    camera.size = size;
    bench.$("work").classList.toggle("slender", size[0] > SLENDER * size[1]);
    this.#resized();
    this.move(() => (place ? camera.lookAt(...place) : camera.fit()));
  }

  #rememberPlace() {
    const { bench, camera } = this;
    if (!bench.view) return;
    const others = Object.entries(bench.recall("places") ?? {}).filter(
      ([key]) => key !== bench.key && bench.row(key),
    );
    bench.remember("places", {
      ...Object.fromEntries(others),
      ...(!camera.fitted && { [bench.key]: [camera.centre, camera.zoom] }),
    });
  }

  #resized() {
    const { camera, element } = this;
    if (!element.clientWidth) return;
    camera.screen = [element.clientWidth, element.clientHeight];
    if (camera.fitted) camera.fit();
    this.redraw(true);
  }

  #draw() {
    const { bench, camera, wood, overlay } = this,
      density = devicePixelRatio;
    const [width, height] = camera.screen.map((side) => Math.round(side * density));
    for (const context of this.#moved ? [wood, overlay] : [overlay]) {
      if (context.canvas.width !== width || context.canvas.height !== height)
        Object.assign(context.canvas, { width, height });
      context.resetTransform();
      context.clearRect(0, 0, width, height);
    }
    const moved = this.#moved;
    [this.#frame, this.#moved] = [0, false];
    if (!bench.view) return;
    if (moved) this.tiles.draw(wood, camera, density);
    if (!this.hidden) bench.editor.drawUnder?.(overlay, camera, density);
    overlay.scale(density, density);
    const paint = new Paint(overlay, camera);
    bench.tools.aimAgain();
    if (!this.hidden) bench.editor.draw(paint, bench.view);
    bench.tools.draw(paint);
    paint.scaleBar(bench.view.scale?.mm);
    bench.emit("drawn");
  }
}
