// The workbench: puts the parts together in a tab. Each part talks to the others through `Bench`.

import { Bench } from "./bench.js";
import { CellEditor } from "./cells/editor.js";
import { Commands } from "./commands.js";
import { h } from "./dom.js";
import { header } from "./header.js";
import { Notices } from "./notices.js";
import { Outbox } from "./outbox.js";
import { plots } from "./plots.js";
import { RingEditor } from "./rings/editor.js";
import { Server } from "./server.js";
import { bulk } from "./site/bulk.js";
import { dating } from "./site/dating.js";
import { downloads } from "./site/downloads.js";
import { drops } from "./site/drops.js";
import { list } from "./site/list.js";
import { watch } from "./site/watch.js";
import { welcome } from "./site/welcome.js";
import { table } from "./table.js";
import { Tools } from "./viewer/tools.js";
import { Viewer } from "./viewer/viewer.js";

export async function start(element, address, task) {
  const host = h("div"),
    root = host.attachShadow({ mode: "open" }),
    server = new Server(address);
  const text = async (name) => (await fetch(`${address}static/${name}`)).text();
  const [site, page, ...styles] = await Promise.all([
    server.insist(`site/${task}`),
    ...["bench.html", "controls.css", "layout.css"].map(text),
  ]);
  root.innerHTML = page;
  root.prepend(...styles.map((style) => h("style", {}, style)));
  element.replaceChildren(host);

  const bench = (host.bench = new Bench(root, task, server, site));
  bench.notices = new Notices(bench);
  bench.commands = new Commands(bench);
  bench.outbox = new Outbox(bench);
  bench.editor = new (task === "rings" ? RingEditor : CellEditor)(bench);
  bench.viewer = new Viewer(bench);
  bench.tools = new Tools(bench);
  for (const part of [header, table, plots, list, bulk, drops, downloads, welcome]) part(bench);
  if (task === "rings") dating(bench);
  watch(bench);
  bench.$("bench").hidden = false;
}
