// The table by ring, in which a row lights up with its place in the picture and the plot.

import { figure, fill, h, reveal } from "./dom.js";

export function table(bench) {
  const element = bench.$("table");
  let drawn;

  function show() {
    if (drawn !== bench.saved) {
      drawn = bench.saved;
      const columns = drawn ? bench.editor.columns(drawn) : [];
      const kind = (column) => ({ class: column.words ? "words" : null });
      const heads = columns.map((column) =>
        h("th", { scope: "col", ...kind(column) }, column.title, h("small", {}, column.unit ?? "")),
      );
      const rows = (columns[0]?.values ?? []).map((label, row) =>
        h(
          "tr",
          { class: label % 10 ? null : "decade" },
          columns.map((column) => h("td", kind(column), figure(column.values[row]))),
        ),
      );
      fill(element, rows.length > 0 && [h("thead", {}, h("tr", {}, heads)), h("tbody", {}, rows)]);
    }
    light("chosen", bench.editor.chosenRow());
    light("lit", bench.pointed);
  }

  function light(name, index, scroll) {
    element.querySelector(`.${name}`)?.classList.remove(name);
    const row = element.tBodies[0]?.rows[index ?? -1];
    row?.classList.add(name);
    if (row && scroll) reveal(row, element.tHead.offsetHeight);
  }

  const rowAt = (event) => event.target.closest("tbody tr")?.sectionRowIndex ?? null;
  element.onpointermove = (event) => bench.point(rowAt(event), "table");
  element.onpointerleave = () => bench.point(null);
  element.onclick = (event) => rowAt(event) !== null && bench.editor.visitRow(rowAt(event));
  bench.on("sample view", show);
  bench.on("choice", () => light("chosen", bench.editor.chosenRow(), true));
  bench.on("point", (from) => light("lit", bench.pointed, from !== "table"));
}
