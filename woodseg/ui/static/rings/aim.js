// What lies under the pointer among the rings, and what a click or a drag would do to it.

import { apart, pointOf } from "../viewer/geometry.js";
import { CHOSEN } from "../viewer/paint.js";
import { drawPath, rayAt } from "./draw.js";
import { dragged, locate, nameOf, sketch, widthAt } from "./model.js";
import { moveHandles } from "./retrace.js";

const REACH_PX = 7,
  FINGER_REACH_PX = 16,
  NARROWEST_PX = 4; // on screen

export function aimAtRings(editor, xy, pointer) {
  const { bench } = editor,
    { view } = bench,
    { camera } = bench.viewer,
    { zoom } = camera;
  if (!view.rings.length) return null;
  const reach = pointer.kind === "touch" ? FINGER_REACH_PX : REACH_PX;
  const { nearest, index, distance, ray, outward, aside } = locate(view, xy),
    ring = view.rings[nearest];
  const width = widthAt(view, index, ray) * zoom,
    row = view.rings[index]?.row;
  const usual = widthAt(view, view.rings.length >> 1, ray) * zoom;

  const handles = view.path ?? [view.pith];
  const handle = handles.findIndex((point) => apart(point, xy) * zoom <= reach + 1);
  const onLine =
    distance * zoom <= Math.max(Math.min(reach, width / 3), ring === editor.chosen ? reach : 1.5);
  const overHandle = handle >= 0 && (!onLine || apart(handles[handle], xy) <= distance + 2 / zoom);

  const strip = view.closed ? 0 : apart(pointOf(ring.line, 0), pointOf(ring.line, view.points - 1));
  const beyond = index === view.rings.length && outward * zoom > 3 * Math.max(usual, width);
  const onWood = camera.inImage(xy) && aside <= strip && !beyond;
  let aim = null;
  if (onWood && Math.max(width, usual) < NARROWEST_PX) {
    aim = {
      row,
      cursor: "zoom-in",
      hint: "Click to zoom in",
      click: () => bench.viewer.move(() => camera.zoomBy(24 / Math.max(usual, 0.5), pointer.at)),
    };
  } else if (onWood && onLine) {
    aim = aimAtBoundary(editor, nearest, pointer, Math.max(width, usual));
  } else if (onWood) {
    const show = (paint) => paint.line(sketch(view, xy).line, view.closed, CHOSEN, 1, [3, 4]);
    aim = {
      row,
      cursor: "copy",
      hint: "Click to add a boundary",
      show,
      click: () => (bench.choose(null), bench.edit({ kind: "add_ring", xy })),
    };
  }
  if (!overHandle) return aim;
  // A point in mid-path is only ever dragged, so it does not stand in the way of a click.
  const midPath = handle > 0 && handle < handles.length - 1;
  return { ...(midPath && aim), ...aimAtHandle(editor, handle, midPath && aim?.hint) };
}

function aimAtBoundary(editor, index, pointer, roomPx) {
  const { bench } = editor,
    { view } = bench,
    ring = view.rings[index];
  const whole = view.closed === Boolean(pointer.shift);
  const drag = (xy) => ({
    row: ring.row,
    hint: whole ? "The whole boundary" : "This stretch only",
    show: (paint) => paint.line(dragged(view, index, xy, whole), view.closed, CHOSEN, 2),
    drop: () => editor.edit(ring, { kind: whole ? "shift_boundary" : "pull_boundary", xy }),
  });
  // Where lines crowd, or under a finger, a drag is far more often meant to pan.
  const draggable = ring === editor.chosen || (pointer.kind !== "touch" && roomPx >= 9);
  const doings = [
    ring !== editor.chosen && "Click to select",
    draggable && "drag to move",
    [ring, undefined].includes(editor.chosen) && "Delete to remove",
  ];
  return {
    ring,
    row: ring.row,
    cursor: draggable ? "move" : "pointer",
    drag: draggable && drag,
    hint: `${nameOf(view, ring)}${ring.doubt && ` (${ring.doubt})`}: ${doings.filter(Boolean).join(", ")}`,
    show: (paint) => paint.line(ring.line, view.closed, CHOSEN, 2.5),
    click: () => editor.select(ring),
  };
}

function aimAtHandle(editor, index, onClick) {
  const { bench } = editor,
    { path, pith } = bench.view;
  const name = !path
    ? "the pith"
    : index === 0
      ? "the pith end"
      : index === path.length - 1
        ? "the bark end"
        : "the path";
  const drag = (xy) => ({
    show: (paint) =>
      path ? drawPath(paint, path.with(index, xy), CHOSEN) : paint.mark(xy, "cross", CHOSEN, 10),
    drop: () => moveHandles(bench, path?.with(index, xy) ?? [xy]),
  });
  const show = (paint) => paint.mark(path?.[index] ?? pith, "circle", CHOSEN, 10);
  return {
    cursor: "move",
    hint: onClick ? `${onClick}; drag moves ${name}` : `Drag to move ${name}`,
    drag,
    show,
  };
}

/** A click on a radius takes it away again. */
export function aimAtRadius(bench, xy) {
  const { pith, bearings, rings } = bench.view;
  const bearing =
    (Math.round((Math.atan2(xy[0] - pith[0], pith[1] - xy[1]) * 180) / Math.PI) + 360) % 360;
  const others = bearings.filter((other) => Math.abs(((other - bearing + 900) % 360) - 180) > 3),
    isNew = others.length === bearings.length;
  return {
    cursor: "crosshair",
    hint: isNew ? `Click to measure along ${bearing}°` : "Click to remove this radius",
    show: (paint) =>
      paint.line(
        [...pith, ...pointOf(rings.at(-1).line, rayAt(bench.view, bearing))],
        false,
        CHOSEN,
        1,
        [3, 4],
      ),
    click: () =>
      bench.edit({ kind: "set_radii", bearings_deg: isNew ? [...bearings, bearing] : others }),
  };
}
