// Changes to where the rings are measured, after which the network may look for them again.

import { h, plural } from "../dom.js";

const KEEP = "Keep my boundaries",
  AFRESH = "Find them afresh";

/** The boundaries stay for now, so that the handles can be dragged one after another. */
export function moveHandles(bench, points) {
  const { key } = bench,
    isPith = points.length === 1;
  bench.edit(isPith ? { kind: "move_pith", xy: points[0] } : { kind: "set_path", path_xy: points });
  const afresh = () => bench.key === key && retrace(bench, { kind: "trace", points });
  const passed = isPith ? "that no longer enclose the pith" : "that an end has passed";
  bench.notices.say(`The boundaries stay, except any ${passed}.`, { offer: [AFRESH, afresh] });
}

/**
 * Finding the rings afresh would set a person's work aside, so that is asked first. `keeping` is the
 * edit that would do without it. Resolves to false if the person thinks better of it.
 */
export async function retrace(bench, action, keeping) {
  const { key, view } = bench;
  const work = view.hand_edits
    ? plural(view.hand_edits, "hand edit")
    : view.imported && "imported boundaries";
  const text = h(
    "p",
    {},
    `Finding the rings afresh sets aside this sample's ${work}. Undo brings everything back.`,
  );
  const answer = work
    ? await bench.notices.ask(
        "What about your boundaries?",
        text,
        keeping ? [KEEP, AFRESH] : [AFRESH],
      )
    : AFRESH;
  if (answer === KEEP) bench.act({ kind: "edit", edit: keeping }, key);
  if (answer === AFRESH) bench.act({ ...action, text: bench.$("model").value }, key);
  bench.choose(null);
  return Boolean(answer);
}
