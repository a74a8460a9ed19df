// A section's tables and plots. docs/cells.md defines the columns.

import { figure, h } from "../dom.js";

// In words, with the units that they have when there is a scale.
const MEASURES = {
  VESSELS: ["Vessels"],
  FIBRES: ["Fibres or tracheids"],
  POROSITY: ["Porosity"],
  ANALYSED_AREA: ["Analysed area", "mm²"],
  VESSEL_DENSITY: ["Vessel density", "per mm²"],
  VESSEL_FRACTION: ["Vessel lumina", "%"],
  FIBRE_FRACTION: ["Fibre lumina", "%"],
  WALL_FRACTION: ["Walls", "%"],
  RAY_FRACTION: ["Rays", "%"],
  PARENCHYMA_FRACTION: ["Parenchyma", "%"],
  MLA: ["Mean lumen area", "µm²"],
  DHW: ["Hydraulic diameter, weighted", "µm"],
  DHM: ["Hydraulic diameter, mean", "µm"],
  KH: ["Conductivity", "m⁴ / MPa s"],
  KS: ["Specific conductivity", "m² / MPa s"],
  FIBRE_CWTALL: ["Fibre wall thickness", "µm"],
  RVGI: ["Grouping index"],
  RVSF: ["Solitary vessels", "%"],
  IAWA_DIAMETER: ["IAWA diameter class"],
  IAWA_DENSITY: ["IAWA density class"],
};
const BY_RING = {
  MRW: ["Width", "µm"],
  CNO: ["Conduits"],
  MLA: ["Lumen", "µm²"],
  DHW: ["Dh", "µm"],
  FIBRE_CWTALL: ["Wall", "µm"],
};

const unitIn = (view, unit = "") => (view.scale ? unit : unit.replace(/[µm]m/, "px"));
const rowsOf = ({ table, last_year }) => (last_year === null ? table.RING : table.YEAR) ?? [];

export function columns(view) {
  return [
    { title: view.last_year === null ? "Ring" : "Year", values: rowsOf(view) },
    ...Object.entries(BY_RING).map(([name, [title, unit]]) => ({
      title,
      unit: unitIn(view, unit),
      values:
        name === "MRW"
          ? view.table.MRW.map((width, row) => (view.table.PARTIAL[row] ? "partial" : width))
          : view.table[name],
    })),
  ];
}

export function summary(view) {
  const known = Object.entries(MEASURES).filter(([name]) => view.summary[name] != null);
  const rows = known.map(([name, [words, unit]]) =>
    h(
      "tr",
      {},
      h("th", { scope: "row", class: "words", title: name }, words),
      h("td", {}, figure(view.summary[name], 4)),
      h("td", { class: "words" }, unitIn(view, unit)),
    ),
  );
  return rows.length > 0 && [h("caption", {}, "The whole image"), h("tbody", {}, rows)];
}

export function plots(view) {
  const rows = rowsOf(view),
    xLabel = view.last_year === null ? "ring" : "year";
  const swatches = [...view.tissues, ...view.regions].map(({ name, colour }) =>
    h(
      "span",
      {},
      h(
        "svg",
        { width: 12, height: 12 },
        h("rect", { width: 12, height: 12, fill: `rgb(${colour})` }),
      ),
      name,
    ),
  );
  const histograms = view.tissues
    .filter((tissue) => tissue.counts)
    .toReversed()
    .map(({ name, colour, counts, edges }) => ({
      name: `${name[0].toUpperCase()}${name.slice(1)}s`,
      xLabel: `lumen diameter (${view.unit})`,
      yLabel: `${name}s`,
      note: swatches,
      bars: { counts, edges, colour: `rgb(${colour})` },
    }));
  const byRing = {
    name: "By ring",
    rows,
    xLabel,
    yLabel: `hydraulic diameter (${view.unit})`,
    note: swatches,
    curves: [
      { label: "weighted", style: "own", x: rows, y: view.table.DHW },
      { label: "mean", style: "master", x: rows, y: view.table.DHM },
    ],
  };
  return rows.length > 1 ? [byRing, ...histograms] : histograms;
}
