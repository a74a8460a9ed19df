// A section in the browser. Its rings lie between `edges`, whose points i all lie on one ray.

import { unpack } from "../server.js";
import { encloses, nearestOn, pointOf } from "../viewer/geometry.js";

export function decode(answer) {
  const values = unpack(answer.edges, Float32Array),
    length = 2 * answer.points;
  const edges = Array.from({ length: values.length / length }, (_, i) =>
    values.subarray(i * length, (i + 1) * length),
  );
  return { ...answer, edges, coming: [] };
}

export const boundaries = (view) => view.edges.slice(1, -1);
export const nameOf = (view, row) =>
  view.last_year === null
    ? `ring ${row + 1}`
    : String(view.last_year - view.edges.length + 2 + row);

/** A ring as one polygon. */
export function band(view, row) {
  const corners = (line) =>
    Array.from({ length: view.points + view.closed }, (_, i) => pointOf(line, i % view.points));
  return [...corners(view.edges[row]), ...corners(view.edges[row + 1]).reverse()].flat();
}

export function rowAt(view, xy) {
  view.bands ??= view.edges.slice(1).map((_, row) => band(view, row));
  const row = view.bands.findIndex((polygon) => encloses(polygon, xy));
  return row < 0 ? null : row;
}

export function nearestBoundary(view, xy) {
  const found = boundaries(view).map((line, index) => ({
    index,
    line,
    ...nearestOn(line, xy, view.closed),
  }));
  return found.sort((a, b) => a.distance - b.distance)[0];
}

/** The likely course of a boundary through a point: its nearest edge, moved there. */
export function through(view, line, xy, reachPx = Infinity) {
  const { xy: on } = nearestOn(line, xy, view.closed);
  const [x, y] = view.closed && reachPx === Infinity ? pointOf(view.edges[0], 0) : [];
  if (x !== undefined)
    return line.map(
      (at, i) =>
        [x, y][i % 2] +
        ((at - [x, y][i % 2]) * Math.hypot(xy[0] - x, xy[1] - y)) /
          Math.hypot(on[0] - x, on[1] - y),
    );
  const share = (i) =>
    Math.exp(
      -((Math.hypot(line[i - (i % 2)] - on[0], line[i - (i % 2) + 1] - on[1]) / reachPx) ** 2),
    );
  return line.map((at, i) => at + (xy[i % 2] - on[i % 2]) * share(i));
}

export const sketch = (view, xy) =>
  through(view, nearestBoundary(view, xy)?.line ?? view.edges.at(-1), xy);

export function bent(view, line, xy) {
  return through(
    view,
    line,
    xy,
    Math.max(4 * nearestOn(line, xy, view.closed).distance, 6 * view.pitch_px),
  );
}

/** An edit's likely outcome. Edits of cells are `coming`, and are drawn as marks. */
export function foresee(view, action) {
  const [xy, to] = action.points ?? [],
    near = xy && nearestBoundary(view, xy);
  const outcomes = {
    add_boundary: () => view.edges.toSpliced((rowAt(view, xy) ?? 0) + 1, 0, sketch(view, xy)),
    remove_boundary: () => near && view.edges.toSpliced(near.index + 1, 1),
    move_boundary: () => near && view.edges.with(near.index + 1, bent(view, near.line, to)),
  };
  const edges = outcomes[action.kind]?.();
  return edges ? { ...view, edges, bands: null } : { ...view, coming: [...view.coming, action] };
}

/** A tile of outlines, as woodseg/ui/server/cell_view.py packs it. */
export async function readOutlines(response) {
  const values = new Float32Array(await response.arrayBuffer()),
    cells = [];
  for (let at = 0; at < values.length; at += 4 + 2 * values[at + 3]) {
    cells.push({
      id: values[at],
      code: values[at + 1],
      area: values[at + 2],
      line: values.subarray(at + 4, at + 4 + 2 * values[at + 3]),
    });
  }
  return cells;
}
