// One layer of a sample, fetched in the pieces that are in view.

const TILE_PX = 512,
  MOST_KEPT = 160,
  AT_ONCE = 2,
  RETRY_MS = 1500;

export class Tiles {
  #kept = new Map(); // by "level/column/row": {content, version}, with the last used last
  #fetching = new Set();
  #wanted = [];

  /** `decode` turns a response into a tile's content. */
  constructor(bench, layer, decode = async (response) => createImageBitmap(await response.blob())) {
    Object.assign(this, { bench, layer, decode, key: bench.key, version: "" });
  }

  /** The tiles in view, as [level, column, row]. Those that are missing or old are sent for. */
  inView(camera, density = 1) {
    const top = Math.max(Math.ceil(Math.log2(Math.max(...camera.size) / TILE_PX)), 0);
    const level = Math.min(Math.max(Math.floor(0.3 - Math.log2(camera.zoom * density)), 0), top);
    const side = TILE_PX * 2 ** level,
      box = camera.box,
      places = [];
    const at = (index) =>
      Math.floor(Math.min(Math.max(box[index] + 0.5, 0), camera.size[index % 2] - 1) / side);
    for (let row = at(1); row <= at(3); row++)
      for (let column = at(0); column <= at(2); column++) places.push([level, column, row]);
    const apart = ([, column, row]) =>
      Math.hypot((column + 0.5) * side - camera.centre[0], (row + 0.5) * side - camera.centre[1]);
    this.#wanted = [...places.sort((a, b) => apart(a) - apart(b)), [top, 0, 0]].map((place) =>
      place.join("/"),
    );
    this.#fetch();
    return places;
  }

  get(place) {
    const name = place.join("/"),
      tile = this.#kept.get(name);
    if (this.#kept.delete(name)) this.#kept.set(name, tile);
    return tile?.content;
  }

  /** A tile that has not come yet is cut from a coarser one. `context` is in device pixels. */
  draw(context, camera, density) {
    for (const [level, column, row] of this.inView(camera, density)) {
      const side = TILE_PX * 2 ** level;
      const from = [column * side, row * side],
        to = from.map((at, axis) => Math.min(at + side, camera.size[axis]));
      const [[left, top], [right, bottom]] = [from, to].map((xy) =>
        camera.toScreen(xy.map((at) => at - 0.5)).map((at) => Math.round(at * density)),
      );
      for (let up = 0; up < 16; up++) {
        const picture = this.get([level + up, column >> up, row >> up]),
          shrink = 2 ** (level + up);
        if (!picture) continue;
        const source = [
          ...from.map((at) => (at / shrink) % TILE_PX),
          ...to.map((at, axis) => (at - from[axis]) / shrink),
        ];
        context.drawImage(picture, ...source, left, top, right - left, bottom - top);
        break;
      }
    }
  }

  close() {
    this.#wanted = [];
    for (const { content } of this.#kept.values()) content.close?.();
    this.#kept.clear();
  }

  #fetch() {
    for (const name of this.#wanted) {
      if (this.#fetching.size >= AT_ONCE) return;
      if (this.#kept.get(name)?.version !== this.version && !this.#fetching.has(name))
        this.#load(name);
    }
  }

  async #load(name) {
    const { version, bench } = this;
    this.#fetching.add(name);
    try {
      const content = await this.decode(
        await bench.server.ask(`samples/${this.key}/${this.layer}/${name}`),
      );
      this.#kept.get(name)?.content.close?.();
      this.#kept.set(name, { content, version });
      for (const old of [...this.#kept.keys()].slice(0, -MOST_KEPT)) {
        this.#kept.get(old).content.close?.();
        this.#kept.delete(old);
      }
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
    this.#fetching.delete(name);
    this.#fetch();
    bench.viewer.redraw(this.layer === "image");
  }
}
