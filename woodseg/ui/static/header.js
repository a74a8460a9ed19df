// The sample's name, status, scale, year and record.

import { h, plural, setText } from "./dom.js";

const RECORD = { id: "Id", site: "Site", tree: "Tree", radius: "Radius" };

export function header(bench) {
  const { $ } = bench;
  const typed = new Map(); // by box, the sample that its text was typed for
  $("scale").placeholder = $("bulk-scale").placeholder = bench.editor.scaleHint;
  for (const kind of ["scale", "year"]) {
    const box = $(kind);
    const commit = () => {
      const key = typed.get(box);
      if (typed.delete(box) && key) bench.act({ kind, text: box.value }, key);
    };
    box.oninput = () => typed.set(box, typed.get(box) ?? bench.key);
    box.onblur = commit;
    box.onfocus = () => box.select();
    box.onkeydown = (event) => {
      if (event.key === "Escape") typed.delete(box);
      if (!["Enter", "Escape"].includes(event.key)) return;
      $("viewer").focus({ preventScroll: true });
      show();
    };
    bench.on("leaving", commit);
  }
  $("use-tag").onclick = () => bench.act({ kind: "dpi_tag" });

  function show() {
    const { saved, outbox } = bench;
    const waiting = outbox.actionsFor(bench.key).map((action) => action.kind);
    setText($("name"), saved?.id ?? bench.row(bench.key)?.id ?? "");
    setText($("status"), saved ? status(saved) : bench.failure || "Opening…");
    const values = { scale: saved?.scale?.text.replace(/ \(.*/, ""), year: saved?.last_year };
    for (const [kind, value] of Object.entries(values)) {
      if (!typed.has($(kind)) && !waiting.includes(kind) && $(kind).value !== String(value ?? ""))
        $(kind).value = value ?? "";
    }
    $("use-tag").hidden = !saved?.dpi_tag || Boolean(saved.scale);
    setText($("use-tag"), `A scan? Use its ${saved?.dpi_tag}`);
    const trouble = outbox.trouble || bench.trouble;
    const count = plural(outbox.waiting.length, "edit");
    const tracing = waiting.some((kind) => ["trace", "reverse"].includes(kind));
    const state = !outbox.waiting.length
      ? "Saved"
      : trouble
        ? `${count} kept in this browser`
        : tracing
          ? "Finding rings…"
          : "Saving…";
    setText($("saved"), trouble ? `${state}; ${trouble}` : state);
    $("saved").classList.toggle("warn", Boolean(trouble));
  }

  function status(view) {
    const scale = view.scale ? `Scale: ${view.scale.text}.` : "No scale: lengths are in pixels.";
    return `${view.headline}. ${scale}${view.corrections ? ` Edits: ${view.corrections}.` : ""}`;
  }

  async function describe() {
    const { key, view } = bench;
    const old = { id: view.id, ...view.record };
    const box = (value) => Object.assign(h("input", { maxlength: 200 }), { value });
    const boxes = Object.keys(RECORD).map((name) => [name, box(old[name])]);
    const notes = Object.entries({ note: "", ...old.notes }).map(([name, text]) => [
      name,
      box(text),
    ]);
    const labels = [...boxes, ...notes].map(([name, input]) =>
      h("label", {}, name[0].toUpperCase() + name.slice(1), input),
    );
    const model = h(
      "p",
      { class: "quiet" },
      `Measured by ${view.model}. Cores of one tree do not vouch for each other in crossdating.`,
    );
    if (!(await bench.notices.ask("The sample's record", [labels, model], ["Save"]))) return;
    const texts = (pairs) => pairs.map(([name, input]) => [name, input.value.trim()]);
    const edit = {
      kind: "describe",
      ...Object.fromEntries(texts(boxes)),
      notes: Object.fromEntries(texts(notes).filter(([, text]) => text)),
    };
    bench.act({ kind: "edit", edit }, key);
  }

  bench.on("sample view outbox site", show);
  bench.commands.add(
    {
      label: "Record…",
      keys: ["I"],
      help: "change the id, tree and notes",
      group: "head",
      run: describe,
    },
    {
      label: "Checked",
      keys: ["K"],
      help: "mark the sample as checked by a person",
      group: "head",
      pressed: () => bench.view.record.checked,
      run: () => bench.edit({ kind: "describe", checked: !bench.view.record.checked }),
    },
    {
      label: "Undo",
      keys: ["Ctrl+Z", "Z"],
      help: "undo",
      group: "history",
      enabled: () => bench.view.can_undo || bench.tools.points.length,
      run: () => bench.tools.takeBack() || bench.act({ kind: "undo" }),
    },
    {
      label: "Redo",
      keys: ["Ctrl+Y", "Ctrl+Shift+Z", "Shift+Z"],
      help: "redo",
      group: "history",
      enabled: () => bench.view.can_redo,
      run: () => bench.act({ kind: "redo" }),
    },
  );
}
