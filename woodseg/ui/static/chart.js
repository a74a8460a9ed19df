// A plot as SVG, at its true size so that its labels can be read.
//
// A plot has an `xLabel`, a `yLabel`, and `curves` of {label, style, x, y} or `bars`. Its `marks`
// are {x, y, text}.

import { h } from "./dom.js";

const MARGIN = { left: 46, right: 16, top: 18, bottom: 34 };
const LEAST_STEP_PX = 6; // from one year to the next

/** Of a series that is too long to read, only the part round the x called `middle`, if that is given. */
export function frameOf(plot, width, height, middle) {
  const xs = plot.bars?.edges ?? plot.curves[0].x;
  let [low, high] = plot.bars ? [xs[0], xs.at(-1)] : [xs[0] - 0.5, xs.at(-1) + 0.5];
  const span = Math.round(width / LEAST_STEP_PX);
  if (middle != null && high - low > span) {
    low = Math.max(Math.min(middle - span / 2, high - span), low);
    high = low + span;
  }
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

export function draw(plot, frame) {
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
    plot.marks
      ?.filter((mark) => mark.x >= frame.low && mark.x <= frame.high)
      .map((mark) =>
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

export const swatch = (curve) =>
  h(
    "span",
    {},
    h("svg", { width: 24, height: 10 }, h("path", { class: `curve ${curve.style}`, d: "M0 5H24" })),
    curve.label,
  );
