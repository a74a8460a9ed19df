// The plots under the picture, drawn at their true size so that their labels can be read.
//
// A plot has a `name`, `xLabel`, `yLabel`, and `curves` of {label, style, x, y} or `bars`. Its `rows`
// are the x of each row of the table, and its `marks` are {x, y, text}.

import { button, figure, fill, fillFor, h } from "./dom.js";

const MARGIN = { left: 46, right: 16, top: 18, bottom: 34 };

export function plots(bench) {
  const { $ } = bench;
  let wanted = null,
    plot,
    frame;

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
        ? frameOf(plot, $("plot").clientWidth, $("plot").clientHeight)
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
  bench.on("choice point", light);
  new ResizeObserver(show).observe($("plot"));
}

function frameOf(plot, width, height) {
  const xs = plot.bars?.edges ?? plot.curves[0].x;
  const [low, high] = plot.bars ? [xs[0], xs.at(-1)] : [xs[0] - 0.5, xs.at(-1) + 0.5];
  const ys =
    plot.bars?.counts ??
    plot.curves.flatMap((curve) =>
      curve.y.filter((_, i) => curve.x[i] >= low && curve.x[i] <= high),
    );
  const top = 1.05 * Math.max(...ys.map(Number)) || 1;
  const [wide, tall] = [width - MARGIN.left - MARGIN.right, height - MARGIN.top - MARGIN.bottom];
  return {
    width,
    height,
    low,
    high,
    top,
    wide,
    tall,
    x: (x) => MARGIN.left + ((x - low) / (high - low)) * wide,
    y: (y) => MARGIN.top + (1 - y / top) * tall,
    xAt: (px) => low + ((px - MARGIN.left) / wide) * (high - low),
  };
}

function draw(plot, frame) {
  const { x, y, width, height } = frame;
  const text = (content, x, y, anchor = "middle", style) =>
    h("text", { x, y, "text-anchor": anchor, class: style }, content);
  const { edges, counts = [], colour } = plot.bars ?? {};
  return h(
    "svg",
    { width, height, role: "img", "aria-label": `${plot.yLabel} by ${plot.xLabel}` },
    ["chosen", "lit"].map((name) =>
      h("rect", { class: name, y: MARGIN.top, height: Math.max(frame.tall, 0) }),
    ),
    ticks(0, frame.top, frame.tall / 30, plot.bars && 1).map((at) => [
      h("line", { class: "grid", x1: MARGIN.left, x2: width - MARGIN.right, y1: y(at), y2: y(at) }),
      text(String(at), MARGIN.left - 5, y(at) + 4, "end"),
    ]),
    ticks(frame.low, frame.high, frame.wide / 56, !plot.bars && 1).map((at) => [
      h("line", { class: "grid", x1: x(at), x2: x(at), y1: MARGIN.top, y2: y(0) + 3 }),
      text(String(at), x(at), y(0) + 16),
    ]),
    text(plot.yLabel, 0, 12, "start"),
    text(plot.xLabel, MARGIN.left + frame.wide / 2, height - 3),
    counts.map((count, i) =>
      h("rect", {
        x: x(edges[i]),
        y: y(count),
        width: Math.max(x(edges[i + 1]) - x(edges[i]) - 1, 1),
        height: Math.max(y(0) - y(count), 0),
        fill: colour,
      }),
    ),
    plot.curves
      ?.toReversed()
      .map((curve) => h("path", { class: `curve ${curve.style}`, d: course(curve, frame) })),
    plot.marks?.map((mark) =>
      text(mark.text, x(mark.x), mark.y == null ? y(0) - 3 : y(mark.y) - 6, "middle", "mark"),
    ),
    text("", width - MARGIN.right, 12, "end", "said"),
  );
}

function course(curve, frame) {
  const shown = (i) => curve.y[i] != null && curve.x[i] >= frame.low && curve.x[i] <= frame.high;
  const step = (x, i) =>
    `${shown(i - 1) ? "L" : "M"}${frame.x(x).toFixed(1)} ${frame.y(curve.y[i]).toFixed(1)}`;
  return curve.x.map((x, i) => (shown(i) ? step(x, i) : "")).join("");
}

function ticks(low, high, most, least) {
  const rough = Math.max((high - low) / Math.max(most, 2), least || 0),
    power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, i) =>
    Number(((first + i) * step).toPrecision(8)),
  );
}

const swatch = (curve) =>
  h(
    "span",
    {},
    h("svg", { width: 24, height: 10 }, h("path", { class: `curve ${curve.style}`, d: "M0 5H24" })),
    curve.label,
  );
