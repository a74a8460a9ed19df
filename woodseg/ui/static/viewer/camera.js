// Which part of the image is on screen. Image positions have whole numbers at pixels' centres.

const CLOSEST = 16;

export class Camera {
  centre = [0, 0];
  zoom = 1; // CSS pixels for each of the image's
  size = [1, 1]; // of the image
  screen = [1, 1];
  fitted = true; // so that it stays so when the window changes

  get fitZoom() {
    return 0.97 * Math.min(this.screen[0] / this.size[0], this.screen[1] / this.size[1]);
  }

  /** [left, top, right, bottom] in the image. */
  get box() {
    return [...this.toImage([0, 0]), ...this.toImage(this.screen)];
  }

  toScreen = (xy) =>
    xy.map((at, axis) => (at - this.centre[axis]) * this.zoom + this.screen[axis] / 2);
  toImage = (xy) =>
    xy.map((at, axis) => (at - this.screen[axis] / 2) / this.zoom + this.centre[axis]);
  inImage = (xy) => xy.every((at, axis) => at >= -0.5 && at <= this.size[axis] - 0.5);
  sees = (xy, margin = 0) =>
    this.toScreen(xy).every((at, axis) => at >= margin && at <= this.screen[axis] - margin);

  fit() {
    this.lookAt(
      this.size.map((side) => side / 2 - 0.5),
      this.fitZoom,
    );
    this.fitted = true;
  }

  lookAt(xy, zoom = this.zoom) {
    this.zoom = this.#allowed(zoom);
    this.centre = xy.map((at, axis) => Math.min(Math.max(at, 0), this.size[axis] - 1));
    this.fitted = false;
  }

  panBy(screenXY) {
    this.lookAt(this.centre.map((at, axis) => at - screenXY[axis] / this.zoom));
  }

  zoomBy(factor, screenXY = this.screen.map((side) => side / 2)) {
    const held = this.toImage(screenXY),
      zoom = this.#allowed(this.zoom * factor);
    const centre = held.map((at, axis) => at - (screenXY[axis] - this.screen[axis] / 2) / zoom);
    this.lookAt(centre, zoom);
  }

  #allowed = (zoom) => Math.min(Math.max(zoom, this.fitZoom / 2), Math.max(CLOSEST, this.fitZoom));
}
