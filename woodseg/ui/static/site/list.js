// The list of samples, worst first, and stepping through it.

import { button, fillFor, h, plural, reveal, setText } from "../dom.js";

export function list(bench) {
  const { $ } = bench,
    items = new Map(),
    ticked = (bench.ticked = new Set());
  let tour = null; // the order as it was when the stepping began, since each edit changes it
  const thumbnails = new IntersectionObserver((seen) =>
    seen.filter((one) => one.isIntersecting).forEach((one) => load(one.target)),
  );

  const r = (row) => bench.dating?.r[row.key];
  const suggestions = (row) =>
    bench.dating?.suggestions.filter((one) => one.key === row.key).length ?? 0;
  const badness = (row) => [
    !row.checked,
    !row.count,
    suggestions(row) > 0,
    -(r(row) ?? 1),
    row.doubts,
  ];

  bench.inOrder = () => {
    const byId = bench.site.samples.toSorted((a, b) =>
      a.id.localeCompare(b.id, undefined, { numeric: true }),
    );
    if ($("order").value === "id") return byId;
    const worse = ([, a], [, b]) => b.map((value, i) => value - a[i]).find(Boolean) ?? 0;
    return byId
      .map((row) => [row, badness(row)])
      .sort(worse)
      .map(([row]) => row);
  };

  function item({ key }) {
    const onchange = () => (
      tick.checked ? ticked.add(key) : ticked.delete(key),
      bench.emit("site")
    );
    const tick = h("input", { type: "checkbox", onchange });
    const picture = h("img", { alt: "", "data-key": key });
    const open = button("", () => ((tour = null), bench.open(key), $("viewer").focus()));
    thumbnails.observe(picture);
    return { element: h("li", {}, tick, open), tick, open, picture };
  }

  async function load(picture) {
    const response = await bench.server
      .ask(`samples/${picture.dataset.key}/thumbnail`)
      .catch(() => null);
    if (!response) return;
    thumbnails.unobserve(picture);
    picture.src = URL.createObjectURL(await response.blob());
  }

  function lines(row) {
    if (bench.task === "cells" || !row.count)
      return [
        row.problem || row.headline,
        [row.last_year !== null && `to ${row.last_year}`, !row.has_scale && "no scale"],
      ];
    const years =
      row.last_year === null
        ? `${row.count} rings, undated`
        : `${row.last_year - row.count + 1} to ${row.last_year}`;
    const warnings = [
      row.doubts && plural(row.doubts, "doubt"),
      suggestions(row) && plural(suggestions(row), "suggestion"),
      !row.has_scale && "no scale",
    ];
    return [r(row) == null ? years : `${years} · r ${r(row).toFixed(2)}`, warnings];
  }

  function show() {
    const rows = bench.inOrder(),
      keys = new Set(rows.map((row) => row.key));
    for (const [key, { element }] of items)
      if (!keys.has(key)) (element.remove(), items.delete(key), ticked.delete(key));
    for (const row of rows) {
      if (!items.has(row.key))
        (items.set(row.key, item(row)),
          $("samples").append(items.get(row.key).element),
          (tour = null));
      const { tick, open, picture } = items.get(row.key),
        [facts, warnings] = lines(row);
      const last = [row.checked && "✓ checked", ...warnings].filter(Boolean).join(" · ");
      tick.checked = ticked.has(row.key);
      tick.setAttribute("aria-label", `Tick ${row.id}`);
      open.setAttribute("aria-current", row.key === bench.key);
      fillFor(open, [row.id, facts, last], () => [
        picture,
        h("strong", {}, row.id),
        h("span", { title: facts }, facts),
        h("span", { class: row.checked ? null : "warn" }, last),
      ]);
    }
    // Rows do not move from under the pointer or the keyboard.
    const wanted = rows.map((row) => items.get(row.key).element);
    const inUse =
      $("samples").matches(":has(:focus-visible)") ||
      (matchMedia("(hover)").matches && $("samples").matches(":hover"));
    if (!inUse && wanted.some((element, i) => element !== $("samples").children[i]))
      $("samples").append(...wanted);
    const checked = rows.filter((row) => row.checked).length;
    setText(
      $("count"),
      ticked.size ? `${ticked.size} ticked` : `${checked} of ${rows.length} checked`,
    );
    Object.assign($("tick-all"), {
      checked: ticked.size === rows.length,
      indeterminate: ticked.size > 0 && ticked.size < rows.length,
    });
  }

  function step(way) {
    tour = (tour ?? bench.inOrder().map((row) => row.key)).filter(bench.row);
    bench.open(tour.at((tour.indexOf(bench.key) + way) % tour.length));
  }

  $("order").value = bench.recall("order") ?? "worst";
  $("order").onchange = () => (bench.remember("order", $("order").value), (tour = null), show());
  $("samples").onpointerleave = show;
  $("tick-all").onchange = () => {
    for (const { key } of bench.site.samples)
      $("tick-all").checked ? ticked.add(key) : ticked.delete(key);
    bench.emit("site");
  };
  bench.on("site sample dating", show);
  bench.on("sample", () => items.has(bench.key) && reveal(items.get(bench.key).element));
  const several = () => bench.site.samples.length > 1;
  bench.commands.add(
    {
      label: "Next sample",
      keys: ["N"],
      help: "open the next sample",
      group: "go",
      always: true,
      enabled: several,
      run: () => step(1),
    },
    {
      keys: ["P"],
      help: "open the sample before",
      always: true,
      enabled: several,
      run: () => step(-1),
    },
  );
}
