// The plots under the picture. Each has a `name`, and its `rows` are the x of each row of the table.

import { draw, frameOf, swatch } from "./chart.js";
import { button, figure, fill, fillFor } from "./dom.js";

export function plots(bench) {
  const { $ } = bench;
  let wanted = null,
    plot,
    frame,
    middle; // the row that the picture is looking at, in steps of ten

  function show() {
    const all = bench.saved ? bench.editor.plots(bench.saved) : [];
    plot = all.find((one) => one.name === wanted) ?? all[0];
    const pick = (name) => () => ((wanted = name), show());
    const names = all.map((one) => one.name);
    fillFor($("plot-tabs"), [names, plot?.name], () =>
      names.map((name) => button(name, pick(name), { "aria-pressed": name === plot.name })),
    );
    fill($("legend"), plot?.curves?.map(swatch), plot?.note);
    frame =
      plot && $("plot").clientWidth > 100
        ? frameOf(plot, $("plot").clientWidth, $("plot").clientHeight, plot.rows?.[middle])
        : null;
    fill($("plot"), frame && draw(plot, frame));
    light();
  }

  function light() {
    if (!frame) return;
    for (const [name, row] of [
      ["chosen", bench.editor.chosenRow()],
      ["lit", bench.pointed],
    ]) {
      const x = plot.rows?.[row ?? -1],
        width = Math.max(frame.x(1) - frame.x(0), 4);
      const band = $("plot").querySelector(`.${name}`);
      band.setAttribute("x", x == null ? 0 : frame.x(x) - width / 2);
      band.setAttribute("width", x == null ? 0 : width);
    }
    const x = plot.rows?.[bench.pointed ?? bench.editor.chosenRow() ?? -1],
      [curve] = plot.curves ?? [];
    $("plot").querySelector(".said").textContent =
      x == null ? "" : `${x}: ${figure(curve.y[curve.x.indexOf(x)]) || "none"}`;
  }

  function rowAt(event) {
    const x =
      frame && Math.round(frame.xAt(event.clientX - $("plot").getBoundingClientRect().left));
    const row = plot?.rows?.indexOf(x) ?? -1;
    return row < 0 ? null : row;
  }

  $("plot").onpointermove = (event) => bench.point(rowAt(event), "plot");
  $("plot").onpointerleave = () => bench.point(null);
  $("plot").onclick = (event) => rowAt(event) !== null && bench.editor.visitRow(rowAt(event));
  let drawn;
  bench.on("sample view", () => drawn !== (drawn = bench.saved) && show());
  bench.on("dating", show);
  bench.on("drawn", () => {
    const row = bench.viewer.camera.fitted ? undefined : bench.editor.rowInView?.();
    const step = row === undefined ? row : row - (row % 10);
    if (step !== middle) ((middle = step), show());
  });
  bench.on("choice point", light);
  new ResizeObserver(show).observe($("plot"));
}
