// Files that are dropped or chosen: sending them, and showing what becomes of them.

import { button, fillFor, h } from "../dom.js";
import { token } from "../memory.js";

export function drops(bench) {
  const { $, server, notices } = bench,
    sending = new Map();
  const told = new Set(
    bench.site.drops.flatMap((drop) =>
      [...drop.failures, ...drop.notes].map((text) => drop.id + text),
    ),
  );
  let awaited = bench.recall("awaited"); // the drop whose first sample is to be shown when it comes

  function expect(id) {
    bench.remember("awaited", (awaited = id));
  }

  bench.drop = async (files) => {
    const most = bench.site.most_files;
    if (files.length > most) return notices.say(`Drop up to ${most} files at once.`, { bad: true });
    const id = token();
    let arrived = 0;
    for (const [number, file] of files.entries()) {
      sending.set(
        id,
        `Sending ${file.name}${files.length > 1 ? ` (${number + 1} of ${files.length})` : ""}…`,
      );
      show();
      try {
        await file
          .slice(0, 1)
          .arrayBuffer()
          .catch(() => Promise.reject(new Error(`${file.name} cannot be read`)));
        await server.insist(`drops/${id}/${number}?name=${encodeURIComponent(file.name)}`, {
          method: "PUT",
          body: file,
        });
        arrived++;
      } catch (error) {
        notices.say(`${error.message}.`, { bad: true });
      }
    }
    if (arrived) {
      expect(id);
      await server
        .insist(`drops/${bench.task}/${id}`, { method: "POST", json: $("model").value })
        .catch((error) => notices.say(`${error.message}.`, { bad: true }));
    }
    await bench.refresh();
    sending.delete(id);
    show();
  };

  function show() {
    const lines = [...sending.values()].map((text) => ({ text }));
    for (const { id, waiting, finished, failures } of bench.site.drops) {
      const more = waiting.length > 1 ? `, and then ${waiting.length - 1} more` : "";
      if (!finished)
        lines.push({ id, text: `Measuring ${waiting[0] ?? ""}${more}…`, label: more && "Stop" });
      lines.push(
        ...failures.map((text, i) => ({
          id,
          text,
          failed: true,
          label: finished && !i && "Clear",
        })),
      );
    }
    const dismiss = (id) => () =>
      server.ask(`drops/${id}`, { method: "DELETE" }).then(bench.refresh);
    fillFor($("progress"), lines, () =>
      lines.map(({ id, text, failed, label }) =>
        h(
          "div",
          { class: failed ? "failed" : null },
          h("span", {}, text),
          label && button(label, dismiss(id)),
        ),
      ),
    );
  }

  bench.on("site", () => {
    for (const drop of bench.site.drops) {
      for (const text of [...drop.failures, ...drop.notes].filter(
        (text) => !told.has(drop.id + text),
      )) {
        told.add(drop.id + text);
        notices.say(text, { bad: drop.failures.includes(text) });
      }
      if (drop.id !== awaited || !(drop.keys.length || drop.finished)) continue;
      const key = drop.keys.find(bench.row);
      if (key) bench.open(key);
      else if (drop.keys.length)
        notices.say(`Those results are in the ${bench.task === "rings" ? "Cells" : "Rings"} tab.`);
      expect(null);
    }
    show();
  });
  // Someone who has gone on working is not taken away from it.
  for (const part of [$("work"), $("samples")]) {
    for (const kind of ["pointerdown", "keydown"]) part.addEventListener(kind, () => expect(null));
  }

  $("add").onclick = $("choose").onclick = () => $("upload").click();
  $("upload").onchange = () => (bench.drop([...$("upload").files]), ($("upload").value = ""));
  const carriesFiles = (event) => bench.visible && event.dataTransfer.types.includes("Files");
  addEventListener(
    "dragover",
    (event) =>
      carriesFiles(event) && (event.preventDefault(), $("bench").classList.add("dropping")),
  );
  addEventListener("dragleave", () => $("bench").classList.remove("dropping"));
  addEventListener("drop", async (event) => {
    if (!carriesFiles(event)) return;
    event.preventDefault();
    $("bench").classList.remove("dropping");
    const found = [...event.dataTransfer.items].map((item) =>
      filesIn(item.webkitGetAsEntry(), item.getAsFile()),
    );
    bench.drop((await Promise.all(found)).flat());
  });
  addEventListener("beforeunload", (event) => sending.size && event.preventDefault());
}

async function filesIn(entry, file) {
  if (!entry?.isDirectory)
    return file ?? (entry ? new Promise((resolve, reject) => entry.file(resolve, reject)) : []);
  const reader = entry.createReader(),
    found = [];
  for (
    let batch;
    (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;
  ) {
    found.push(
      ...batch
        .filter((one) => !/^(\.|Thumbs\.db$|DICOMDIR$)/.test(one.name))
        .map((one) => filesIn(one)),
    );
  }
  return (await Promise.all(found)).flat();
}
