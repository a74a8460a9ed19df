// A section's outlines, ring boundaries and years, and the edits that are on their way.

import { apart, between, pointOf } from "../viewer/geometry.js";
import { CHOSEN, DOUBTFUL, GUIDE } from "../viewer/paint.js";
import { band, boundaries, nameOf } from "./model.js";

export function drawOutlines(paint, view, cells) {
  for (const { code, colour, name } of view.tissues) {
    const path = new Path2D();
    for (const cell of cells) if (cell.code === code) paint.trace(path, cell.line, true);
    paint.stroke(path, `rgb(${colour})`, name === "vessel" ? 2.5 : 1, [], false);
  }
}

export function drawSection(paint, view, { chosen, pointed, washed }) {
  const { context, camera } = paint,
    [left, top] = camera.toScreen([-0.5, -0.5]);
  context.save();
  context.beginPath();
  context.rect(left, top, ...view.size.map((side) => side * camera.zoom));
  context.clip();
  if (washed && pointed !== null && view.edges.length > Math.max(pointed + 1, 2)) {
    const polygon = band(view, pointed),
      path = new Path2D();
    for (let i = 0; i < polygon.length / 2; i++)
      path.lineTo(...camera.toScreen(pointOf(polygon, i)));
    context.fillStyle = "#ffe08038";
    context.fill(path, "evenodd");
  }
  for (const line of boundaries(view)) paint.line(line, view.closed, DOUBTFUL, 2);
  if (chosen?.line) paint.line(chosen.line, Boolean(chosen.id) || view.closed, CHOSEN, 3);
  context.restore();
  view.coming.forEach((action) => drawComing(paint, action));
  drawNames(paint, view, pointed);
}

function drawComing(paint, { kind, points = [] }) {
  if (points.length > 1) paint.line(points.flat(), kind.endsWith("region"), CHOSEN, 2);
  else if (points.length)
    paint.mark(points[0], { remove_cell: "x", add_cell: "cross" }[kind] ?? "diamond", CHOSEN, 8);
}

/** Each ring's name stands where it is nearest to a corner of the screen, out of the way. */
function drawNames(paint, view, pointed) {
  const { camera } = paint,
    [left, top, right, bottom] = camera.box,
    corner = camera.toImage([70, 40]);
  for (
    let row = 0;
    row < view.edges.length - 1 && (view.edges.length > 2 || view.last_year !== null);
    row++
  ) {
    let best = null;
    for (let ray = 0; ray < view.points; ray += 2) {
      for (const share of [0.5, 0.25, 0.75, 0.05, 0.95]) {
        const xy = between(pointOf(view.edges[row], ray), pointOf(view.edges[row + 1], ray), share);
        if (xy[0] < left || xy[0] > right || xy[1] < top || xy[1] > bottom || !camera.inImage(xy))
          continue;
        const cost = apart(xy, corner) * camera.zoom + 4000 * Math.abs(share - 0.5);
        if (!(best?.cost <= cost)) best = { xy, cost };
        break;
      }
    }
    if (best)
      paint.label(nameOf(view, row), best.xy, {
        forced: row === pointed,
        colour: row === pointed ? DOUBTFUL : CHOSEN,
      });
  }
  const bearing = view.summary.BARK_BEARING;
  if (bearing == null) return;
  const way = [Math.sin((bearing * Math.PI) / 180), -Math.cos((bearing * Math.PI) / 180)];
  const at = (ahead, aside = 0) =>
    camera.toImage([
      camera.screen[0] - 34 + ahead * way[0] - aside * way[1],
      30 + ahead * way[1] + aside * way[0],
    ]);
  paint.line([at(-16), at(16), at(8, 6), at(16), at(8, -6)].flat(), false, GUIDE, 2.5);
  paint.label("bark", at(0), { by: [0, 30], colour: GUIDE });
}
