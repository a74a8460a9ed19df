// Rings over the wood: boundaries, years, doubts, and the pith and the path.

import { between, pointOf } from "../viewer/geometry.js";
import { CHOSEN, CROWDED, DOUBTFUL, GUIDE, SURE } from "../viewer/paint.js";
import { inside, nameOf, ringAt, widthAt } from "./model.js";

export const rayAt = (view, bearing) =>
  Math.round((((bearing + 270) % 360) / 360) * view.points + view.points) % view.points;

/** The ray that carries the labels. On a disc it turns to where one is looking. */
export function labelRay(view, camera) {
  if (!view.closed) return view.points >> 1;
  if (camera.sees(view.pith)) return 0;
  const [x, y] = camera.centre.map((at, axis) => at - view.pith[axis]);
  return rayAt(view, (Math.atan2(x, -y) * 180) / Math.PI + 360);
}

export function drawRings(paint, view, { chosen, pointed, suggested }) {
  const { closed, rings } = view;
  if (view.path) drawPath(paint, view.path);
  if (!rings.length) return;
  const ray = labelRay(view, paint.camera),
    lit = pointed === null ? null : ringAt(view, pointed);
  if (lit?.row === pointed) drawBand(paint, view, rings.indexOf(lit));
  const [sure, crowded, doubtful] = [new Path2D(), new Path2D(), new Path2D()];
  for (const [i, ring] of rings.entries()) {
    const narrow = widthAt(view, i, ray) * paint.camera.zoom < 9; // so the wood must show between
    paint.trace(ring.doubt ? doubtful : narrow ? crowded : sure, ring.line, closed, ring.seen);
  }
  paint.stroke(sure, SURE);
  paint.stroke(crowded, CROWDED, 1, [], false);
  paint.stroke(doubtful, DOUBTFUL, 2, [7, 4]);
  for (const line of view.unfinished) paint.line(line, closed, GUIDE, 1.5, [2, 4]);
  if (chosen) {
    if (chosen.doubt)
      for (const line of view.near_misses) paint.line(line, closed, CHOSEN, 1, [1, 4]);
    paint.line(chosen.line, closed, chosen.doubt ? DOUBTFUL : CHOSEN, 4);
  }
  if (closed) drawRadii(paint, view);
  if (suggested) {
    paint.mark(suggested.xy, "circle", DOUBTFUL, 20);
    paint.label(`${suggested.problem}?`, suggested.xy, {
      by: [0, 34],
      colour: DOUBTFUL,
      forced: true,
    });
  }
  drawLabels(paint, view, ray, chosen, lit, pointed);
}

export function drawPath(paint, path, colour = GUIDE) {
  paint.line(path.flat(), false, colour, 1, [4, 6], false);
  for (const xy of path.slice(1, -1)) paint.mark(xy, "circle", colour, 3);
  for (const [xy, shape, name] of [
    [path[0], "cross", "pith"],
    [path.at(-1), "square", "bark"],
  ]) {
    paint.mark(xy, shape, colour, shape === "cross" ? 8 : 5);
    if (paint.camera.sees(xy)) paint.label(name, xy, { by: [0, 20], colour, forced: true });
  }
}

function drawRadii(paint, view) {
  paint.mark(view.pith, "cross", GUIDE, 8);
  for (const [index, bearing] of view.bearings.entries()) {
    const end = pointOf(view.rings.at(-1).line, rayAt(view, bearing));
    paint.line([...view.pith, ...end], false, GUIDE, 1.5);
    paint.label(
      `${String.fromCharCode(65 + index)}: ${bearing}°${index ? "" : ", in the .pos"}`,
      end,
      { colour: GUIDE },
    );
  }
}

function drawBand(paint, view, index) {
  const band = new Path2D(),
    corners = (line) =>
      Array.from({ length: view.points }, (_, ray) => paint.camera.toScreen(pointOf(line, ray)));
  const [inner, outer] = [corners(inside(view, index)), corners(view.rings[index].line)];
  for (const run of view.closed ? [inner, outer] : [[...inner, ...outer.reverse()]])
    run.forEach((xy, i) => band[i ? "lineTo" : "moveTo"](...xy));
  paint.context.fillStyle = "#ffffff48";
  paint.context.fill(band, "evenodd");
}

/** The most needed come first, and the rest where there is room. */
function drawLabels(paint, view, ray, chosen, lit, pointed) {
  const { rings } = view,
    { camera } = paint;
  const on = (ring) => pointOf(ring.line, ray),
    middle = (i) => between(pointOf(inside(view, i), ray), on(rings[i]), 0.5);
  // Years stand on one side of the ray and doubts on the other, clear of a core's boundaries.
  const [from, to] = [pointOf(view.start, ray), on(rings.at(-1))],
    level = Math.abs(to[0] - from[0]) > Math.abs(to[1] - from[1]);
  const [a, b] = [0, view.points - 1].map((end) => pointOf(rings[0].line, end));
  const half = view.closed
    ? 0
    : Math.min(
        (Math.hypot(a[0] - b[0], a[1] - b[1]) * camera.zoom) / 2,
        camera.screen[+level] / 2 - 60,
      );
  const aside = (side, extra = 0) =>
    level ? [0, side * (half + 14 + extra)] : [side * (half + 24 + 2 * extra), 0];

  if (lit) {
    const absent = lit.row !== pointed;
    paint.label(
      absent ? `${view.first + pointed}: absent` : nameOf(view, lit),
      absent ? on(lit) : middle(rings.indexOf(lit)),
      { by: aside(-1), colour: GUIDE, forced: true },
    );
  }
  if (chosen)
    paint.label(`${nameOf(view, chosen)}${chosen.doubt && `? ${chosen.doubt}`}`, on(chosen), {
      by: aside(1),
      colour: chosen.doubt ? DOUBTFUL : CHOSEN,
      forced: camera.sees(on(chosen)),
    });
  const near = rings
    .map((ring, i) => ({ ring, i, year: view.first + ring.row }))
    .filter(({ ring }) => camera.sees(on(ring), -400));
  for (const { ring, year } of near.filter(({ ring }) => ring.absent)) {
    paint.mark(on(ring), "diamond", DOUBTFUL, 7);
    paint.label(
      `${year + 1}${ring.absent > 1 ? ` to ${year + ring.absent}` : ""} absent`,
      on(ring),
      { by: aside(1, 19), colour: DOUBTFUL },
    );
  }
  const rank = ({ ring, year }) =>
    ring.id === view.known_year?.[0]
      ? 0
      : 1 + [100, 50, 10, 5, 1].findIndex((step) => year % step === 0);
  for (const one of near.toSorted((p, q) => rank(p) - rank(q))) {
    const { i, year } = one,
      decade = year % 10 === 0;
    // As with a pencil: one dot for a decade, two for a half century, three for a century.
    const dots = year % 100 === 0 ? [-7, 0, 7] : year % 50 === 0 ? [-4, 4] : decade ? [0] : [];
    for (const by of dots)
      paint.mark(
        middle(i).map((at, axis) => at + (axis === +level ? by / camera.zoom : 0)),
        "circle",
        CHOSEN,
        1.5,
      );
    if (rank(one) < 4 || widthAt(view, i, ray) * camera.zoom > (rank(one) === 4 ? 8 : 20)) {
      paint.label(rank(one) ? String(year) : `${year} known`, middle(i), {
        by: aside(-1),
        colour: decade ? CHOSEN : "#c9e9ff",
      });
    }
  }
  for (const { ring, i } of near.filter(({ ring }) => ring.doubt && ring !== chosen)) {
    const roomy = widthAt(view, i, ray) * camera.zoom > 30,
      style = { by: aside(1), colour: DOUBTFUL };
    (roomy && paint.label(`? ${ring.doubt}`, on(ring), style)) || paint.label("?", on(ring), style);
  }
}
