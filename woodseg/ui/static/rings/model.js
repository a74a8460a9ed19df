// Rings in the browser. Point i of every line lies on ray i, so lines are compared point by point.

import { unpack } from "../server.js";
import { apart, between, nearestOn, pointOf } from "../viewer/geometry.js";

export function decode(answer) {
  const split = (values, length) =>
    Array.from({ length: values.length / length }, (_, i) =>
      values.subarray(i * length, (i + 1) * length),
    );
  const lines = (name) => split(unpack(answer[name], Float32Array), 2 * answer.points);
  const seen = split(unpack(answer.in_view, Uint8Array), answer.points);
  const rings = lines("lines").map((line, i) => ({
    line,
    seen: seen[i],
    id: answer.ids[i],
    doubt: answer.doubts[i],
    absent: answer.absent_at[i + 1],
    along: answer.along[i],
  }));
  return numbered({
    ...answer,
    rings,
    start: lines("start")[0],
    unfinished: lines("unfinished"),
    near_misses: lines("near_misses"),
  });
}

/** Give each ring its row in the table, and its year or its number. Its `absent` ones follow it. */
export function numbered(view) {
  let count = view.absent_at[0];
  const rows = view.rings.map((ring) => (count += 1 + ring.absent) - 1 - ring.absent);
  const [boundary, year] = view.known_year ?? [];
  const known = boundary === 0 ? 0 : rows[view.rings.findIndex((ring) => ring.id === boundary)];
  const first =
    known !== undefined ? year - known : view.last_year === null ? 1 : view.last_year - count + 1;
  return {
    ...view,
    first,
    last_year: view.last_year === null && known === undefined ? null : first + count - 1,
    rings: view.rings.map((ring, i) => ({ ...ring, row: rows[i] })),
  };
}

export const nameOf = (view, ring) =>
  (view.last_year === null ? "ring " : "") + (view.first + ring.row);
export const ringAt = (view, row) =>
  view.rings.findLast((ring) => ring.row <= row) ?? view.rings[0];
export const inside = (view, index) => view.rings[index - 1]?.line ?? view.start;

/** The width of the ring inside a boundary, on one ray. Beyond the last, it is the last one's. */
export function widthAt(view, index, ray) {
  const at = Math.min(index, view.rings.length - 1);
  return apart(pointOf(inside(view, at), ray), pointOf(view.rings[at].line, ray));
}

/**
 * Where a point lies: the `nearest` boundary with its `distance` and `ray`, the `index` of the ring
 * that holds it, and how far it is `outward` of that boundary and `aside` of the strip.
 */
export function locate(view, xy) {
  const found = view.rings.map((ring) => nearestOn(ring.line, xy, view.closed));
  const nearest = found.reduce(
    (best, one, i) => (one.distance < found[best].distance ? i : best),
    0,
  );
  const { distance, corner: ray, xy: on } = found[nearest],
    way = outwards(view, nearest, ray);
  const offset = xy.map((at, axis) => at - on[axis]),
    outward = offset[0] * way[0] + offset[1] * way[1];
  const atEnd = !view.closed && (ray === 0 || ray === view.points - 1);
  const aside = atEnd ? Math.abs(offset[0] * way[1] - offset[1] * way[0]) : 0;
  return { nearest, distance, ray, outward, aside, index: nearest + (outward > 0) };
}

export function outwards(view, index, ray) {
  const [from, to] = [
    inside(view, index),
    view.rings[Math.min(index + 1, view.rings.length - 1)].line,
  ].map((line) => pointOf(line, ray));
  return to.map((at, axis) => (at - from[axis]) / (apart(from, to) || 1));
}

/** A boundary, moved outwards by `by(ray)` pixels. */
export function shifted(view, index, by) {
  const line = view.rings[index].line.slice();
  for (let ray = 0; ray < view.points; ray++)
    outwards(view, index, ray).forEach((way, axis) => (line[2 * ray + axis] += way * by(ray)));
  return line;
}

/** The likely course of a new boundary through a point, until the server has traced it. */
export function sketch(view, xy) {
  const { nearest, index, ray, outward } = locate(view, xy),
    { rings } = view;
  if (index === rings.length || (index === 0 && !view.closed)) {
    return {
      index,
      line: shifted(view, nearest, () => outward),
      along: rings[nearest].along + outward,
    };
  }
  const part = Math.min(Math.abs(outward) / widthAt(view, index, ray), 1),
    share = outward > 0 ? part : 1 - part;
  const [along] = between([rings[index - 1]?.along ?? 0], [rings[index].along], share);
  return { index, line: between(inside(view, index), rings[index].line, share), along };
}

/** A boundary as it would be if it were shifted whole to a point, or pulled there. */
export function dragged(view, index, xy, whole) {
  const { corner: ray, xy: on } = nearestOn(view.rings[index].line, xy, view.closed),
    way = outwards(view, index, ray);
  const pull = (xy[0] - on[0]) * way[0] + (xy[1] - on[1]) * way[1],
    { points } = view,
    { line } = view.rings[index];
  const spacing = apart(pointOf(line, ray), pointOf(line, ray ? ray - 1 : 1)) || 1;
  const reach = Math.min(Math.max((6 * Math.abs(pull)) / spacing, points / 60), points / 5);
  return shifted(view, index, (other) => {
    const rays = view.closed
      ? Math.min(Math.abs(other - ray), points - Math.abs(other - ray))
      : other - ray;
    const room = index + 1 < view.rings.length ? widthAt(view, index + 1, other) : Infinity;
    return Math.min(
      Math.max(
        whole ? pull : pull * Math.exp(-((rays / reach) ** 2)),
        -widthAt(view, index, other),
      ),
      room,
    );
  });
}
