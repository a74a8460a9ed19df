// Exports. Each is made after every edit has arrived, and again if another is made meanwhile.

import { button, h } from "../dom.js";
import { offer } from "../server.js";

export function downloads(bench) {
  const { $, outbox, notices } = bench;

  async function download(path) {
    const notice = notices.say("Making the file…", { lasting: true });
    try {
      let file, sent;
      while (sent !== outbox.sent) {
        await outbox.emptied();
        sent = outbox.sent;
        file = await bench.server.file(path);
      }
      offer(file);
      if (path.startsWith("export") && !path.endsWith(".csv")) sayWhatIsLeftOut(path === "export");
    } catch (error) {
      notices.say(`No file was made: ${error.message}.`, { bad: true });
    }
    notice.remove();
  }

  function sayWhatIsLeftOut(whole) {
    const { samples } = bench.site;
    const [first, ...others] = samples.filter((row) => row.left_out);
    const more = others.length ? `, and ${others.length} more` : "";
    if (first) notices.say(`Not in the .rwl: ${first.id}, since ${first.left_out}${more}.`);
    if (whole && samples.some((row) => row.is_disc && row.has_scale)) {
      notices.say("A disc's .pos file holds one radius only: the first, or the one straight up.");
    }
  }

  function chooseFile() {
    const { view, key } = bench,
      own = (kind) => `samples/${key}/files/${kind}`;
    const radius = view?.closed
      ? `, with one radius only: ${view.bearings.length ? `A, at ${view.bearings[0]}°` : "straight up"}`
      : "";
    const [ofSite, ofSample] = {
      rings: [
        [
          ["Ring widths (.rwl)", "export/all_rings.rwl"],
          ["Ring widths (.fh)", "export/all_rings.fh"],
          ["Every ring (.csv)", "export/all_rings.csv"],
          ...(bench.site.samples.some((row) => row.is_slice)
            ? [["Stacks by height (.csv)", "export/by_height.csv"]]
            : []),
        ],
        [
          ["The table (.csv)", own("table")],
          [`For CooRecorder (.pos)${radius}`, own("pos")],
        ],
      ],
      cells: [
        [
          ["Every ring (.csv)", "export/all_cell_rings.csv"],
          ["Every summary (.csv)", "export/all_cells.csv"],
        ],
        [
          ["The table by ring (.csv)", own("by_ring")],
          ["Every cell (.csv)", own("table")],
          ["The summary (.csv)", own("summary")],
        ],
      ],
    }[bench.task];
    const buttons = (files) =>
      h(
        "div",
        { class: "stack" },
        files.map(([label, path]) => button(label, () => ($("dialog").close(), download(path)))),
      );
    const sample = view && [
      h("h3", {}, view.id),
      buttons([...ofSample, ["A one-page report (.pdf)", own("report")]]),
    ];
    notices.ask(
      "Download one file",
      [
        h("h3", {}, "The site"),
        buttons([...ofSite, ["The list of samples (.csv)", "export/samples.csv"]]),
        sample,
      ],
      [],
      "Close",
    );
  }

  $("export").onclick = () => download("export");
  $("files").onclick = chooseFile;
  bench.commands.add(
    { keys: ["Ctrl+S"], help: "export the whole site", run: () => download("export") },
    { keys: ["O"], help: "download one file", run: chooseFile },
  );
}
