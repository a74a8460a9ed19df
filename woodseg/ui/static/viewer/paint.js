// Drawing over the wood. Colours are for the colour-blind too, and never the only difference.

export const SURE = "#45c4ff",
  CROWDED = "#0a6cff",
  DOUBTFUL = "#ffd21f",
  CHOSEN = "#ffffff",
  GUIDE = "#7dffc9",
  HALO = "#000000a8";

/** Takes positions in the image, and sizes on the screen. */
export class Paint {
  constructor(context, camera) {
    Object.assign(this, { context, camera, labels: [] });
    Object.assign(context, {
      font: "600 12px system-ui, sans-serif",
      textAlign: "center",
      textBaseline: "middle",
      lineJoin: "bevel",
    });
  }

  /** Add a line of x, y, x, y… to a path, less what is off screen, unseen or too fine to show. */
  trace(path, line, closed = false, seen = null) {
    const {
        zoom,
        screen: [width, height],
      } = this.camera,
      [left, top] = this.camera.toScreen([0, 0]);
    const count = line.length / 2,
      last = closed ? count : count - 1;
    let down = false,
      beforeX,
      beforeY,
      beforeSides;
    for (let step = 0; step <= last; step++) {
      const i = step % count,
        x = left + line[2 * i] * zoom,
        y = top + line[2 * i + 1] * zoom;
      if (seen && !seen[i]) {
        [down, beforeX] = [false, undefined];
        continue;
      }
      if (step < last && Math.abs(x - beforeX) + Math.abs(y - beforeY) < 5) continue;
      const sides = (x < 0) | ((x > width) << 1) | ((y < 0) << 2) | ((y > height) << 3);
      if (beforeX === undefined || sides & beforeSides) down = false;
      else {
        if (!down) path.moveTo(beforeX, beforeY);
        path.lineTo(x, y);
        down = true;
      }
      ((beforeX = x), (beforeY = y), (beforeSides = sides));
    }
    return path;
  }

  stroke(path, colour, width = 1.5, dash = [], halo = true) {
    const { context } = this;
    context.setLineDash(dash);
    for (const [strokeStyle, lineWidth] of [
      [HALO, width + 1.5],
      [colour, width],
    ].slice(halo ? 0 : 1)) {
      Object.assign(context, { strokeStyle, lineWidth }).stroke(path);
    }
    context.setLineDash([]);
  }

  line(line, closed, ...style) {
    this.stroke(this.trace(new Path2D(), line, closed), ...style);
  }

  mark(xy, shape, colour = GUIDE, size = 6) {
    const [x, y] = this.camera.toScreen(xy),
      path = new Path2D();
    const corners = {
      cross: [
        [-1, 0, 1, 0],
        [0, -1, 0, 1],
      ],
      x: [
        [-1, -1, 1, 1],
        [-1, 1, 1, -1],
      ],
      diamond: [[-1, 0, 0, -1, 1, 0, 0, 1, -1, 0]],
    };
    if (shape === "circle") path.arc(x, y, size, 0, 7);
    else if (shape === "square") path.rect(x - size, y - size, 2 * size, 2 * size);
    for (const run of corners[shape] ?? []) {
      for (let i = 0; i < run.length; i += 2)
        path[i ? "lineTo" : "moveTo"](x + size * run[i], y + size * run[i + 1]);
    }
    this.stroke(path, colour, 2);
  }

  /** Left out if it would cover an earlier one, unless it is `forced`. */
  label(text, xy, { colour = "#fff", by = [0, 0], forced = false } = {}) {
    const { context, camera } = this;
    let [x, y] = camera.toScreen(xy).map((at, axis) => at + by[axis]);
    if (!forced && !(x > -20 && y > -10 && x < camera.screen[0] + 20 && y < camera.screen[1] + 10))
      return false;
    const half = context.measureText(text).width / 2 + 3;
    if (forced)
      [x, y] = [
        Math.max(Math.min(x, camera.screen[0] - half), half),
        Math.max(Math.min(y, camera.screen[1] - 9), 9),
      ];
    else if (
      this.labels.some(
        (other) => Math.abs(other.x - x) < other.half + half + 1 && Math.abs(other.y - y) < 17,
      )
    )
      return false;
    this.labels.push({ x, y, half });
    context.fillStyle = forced ? "#000" : "#000000b8";
    context.fillRect(x - half, y - 8, 2 * half, 16);
    context.fillStyle = colour;
    context.fillText(text, x, y + 0.5);
    return true;
  }

  scaleBar(mmPerPx) {
    const { camera } = this,
      longest = (120 / camera.zoom) * (mmPerPx ?? 1),
      power = 10 ** Math.floor(Math.log10(longest));
    const length = power * [5, 2, 1].find((factor) => factor * power <= longest),
      wide = (120 * length) / longest;
    const [value, unit] = !mmPerPx
      ? [length, "px"]
      : length < 1
        ? [1000 * length, "µm"]
        : [length, "mm"];
    const y = camera.screen[1] - 12;
    this.stroke(new Path2D(`M12 ${y - 5}v5h${wide}v-5`), "#fff", 2);
    this.label(`${Number(value.toPrecision(2))} ${unit}`, camera.toImage([12 + wide / 2, y - 13]), {
      forced: true,
    });
  }
}
