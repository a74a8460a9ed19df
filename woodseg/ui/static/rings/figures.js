// The rings' table and plots.

export function columns({ table, unit }) {
  const length = (name, title) => table[name] && { title, unit, values: table[name] };
  const radii = Object.keys(table).filter((name) => name.includes("_at_"));
  return [
    table.year ? { title: "Year", values: table.year } : { title: "Ring", values: table.ring },
    length(`width_${unit}`, "Width"),
    {
      title: "Doubt",
      words: true,
      values: table.doubt.map((doubt, row) => (table.absent[row] ? "absent" : doubt)),
    },
    length(`earlywood_${unit}`, "Early"),
    length(`latewood_${unit}`, "Late"),
    ...radii.map((name) => length(name, `At ${name.split("_at_")[1]}°`)),
    table[`area_${unit}2`] && { title: "Area", unit: `${unit}²`, values: table[`area_${unit}2`] },
  ].filter(Boolean);
}

export function plots(view, dating) {
  const { table, unit } = view,
    rows = table.year ?? table.ring,
    xLabel = table.year ? "year" : "ring";
  if (!rows.length) return [];
  const doubts = (y) =>
    rows.flatMap((x, row) => (table.doubtful[row] ? [{ x, y: y[row], text: "?" }] : []));
  const curve = (label, style, own) => own && { label, style, x: own.year, y: own.index };
  const widths = table[`width_${unit}`];
  const found = [
    {
      name: "Widths",
      rows,
      xLabel,
      yLabel: `width (${unit})`,
      marks: doubts(widths),
      curves: [
        { label: "ring", style: "own", x: rows, y: widths },
        { label: "latewood", style: "second", x: rows, y: table[`latewood_${unit}`] },
      ],
    },
  ];

  const own = dating?.key === view.key;
  const others = [
    curve("other trees", "master", own && dating.master),
    curve("reference", "second", dating?.reference),
  ].filter(Boolean);
  if (table.year && view.index && others.length) {
    const suggested = dating.suggestions.filter(
      (one) => one.key === view.key && rows.includes(one.year),
    );
    const r = dating.r[view.key];
    found.unshift({
      name: "Crossdating",
      rows,
      xLabel,
      yLabel: "width over its trend",
      note: r != null && `r = ${r.toFixed(2)}`,
      curves: [{ label: "this sample", style: "own", x: rows, y: view.index }, ...others],
      marks: [...doubts(view.index), ...suggested.map((one) => ({ x: one.year, text: "▲" }))],
    });
  }
  const { chronology, summary } = dating ?? {};
  if (chronology?.year.length) {
    const trusted = (good) => ({
      ...chronology,
      index: chronology.index.map((value, i) =>
        !good || chronology.eps[i] >= 0.85 ? value : null,
      ),
    });
    found.push({
      name: "Chronology",
      rows: !summary.relative_years && table.year,
      xLabel: summary.relative_years ? "relative year" : "year",
      yLabel: "index",
      curves: [
        curve("all years", "master", trusted(false)),
        curve("EPS of 0.85 or more", "own", trusted(true)),
      ],
      note: `${summary.series} series`,
    });
  }
  return found;
}
