// An edit's likely outcome, which is shown until the server's answer comes.

import { dragged, locate, numbered, sketch } from "./model.js";

export function foresee(view, action) {
  const edit = action.edit?.kind === "accept_suggestion" ? action.edit.edit : (action.edit ?? {});
  if (!view.rings.length) return view;
  const id = action.boundary ?? edit.boundary;
  const index =
    action.boundary === 0
      ? locate(view, action.points[0]).nearest
      : view.rings.findIndex((ring) => ring.id === id);
  const ring = view.rings[index];
  const changed = (change) =>
    ring ? { rings: view.rings.with(index, { ...ring, ...change() }) } : {};
  const year = /^\s*\d{1,4}\s*$/.test(action.text) ? Number(action.text) : null;
  const outcomes = {
    add_ring: () => {
      const { index, line, along } = sketch(view, edit.xy);
      return {
        rings: view.rings.toSpliced(index, 0, {
          line,
          along,
          id: action.id,
          xy: edit.xy,
          doubt: "",
          absent: 0,
        }),
      };
    },
    remove_ring: () => {
      const rings = view.rings.map((other, i) =>
        i === index - 1 ? { ...other, absent: other.absent + ring.absent } : other,
      );
      return rings.length > 1 && { rings: rings.filter((_, i) => i !== index) };
    },
    pull_boundary: () =>
      changed(() => ({ line: dragged(view, index, edit.xy, false), xy: edit.xy })),
    shift_boundary: () =>
      changed(() => ({ line: dragged(view, index, edit.xy, true), xy: edit.xy })),
    confirm_ring: () => changed(() => ({ doubt: "" })),
    mark_absent: () => changed(() => ({ absent: Math.max(ring.absent + edit.count, 0) })),
    move_pith: () => ({ pith: edit.xy }),
    set_path: () => ({ path: edit.path_xy }),
    set_radii: () => ({ bearings: edit.bearings_deg }),
    set_last_year: () => ({ last_year: edit.year, known_year: null }),
    year: () =>
      year !== null &&
      (ring ? { known_year: [ring.id, year] } : { last_year: year, known_year: null }),
    trace: () => action.points.length > 1 && { path: action.points },
    reverse: () => ({ path: view.path?.toReversed() }),
  };
  const corrects = /^(add|remove|confirm)_ring|_boundary|absent/.test(edit.kind);
  return numbered({
    ...view,
    hand_edits: view.hand_edits + corrects,
    ...outcomes[edit.kind ?? action.kind]?.(),
  });
}
