// What is done to many samples at once: to those that are ticked, or else to all.

import { h, plural, setText } from "../dom.js";
import { token } from "../memory.js";

const HAS = {
  scale: (row) => row.has_scale,
  dpi_tag: (row) => row.has_scale,
  year: (row) => row.last_year !== null,
};

export function bulk(bench) {
  const { $, ticked } = bench;
  const targets = () =>
    bench.site.samples.filter((row) => !row.problem && (!ticked.size || ticked.has(row.key)));

  async function apply(actions) {
    const rows = targets(),
      [GAPS, ALL] = ["Only where there is none", "Replace them"];
    const held = rows.filter((row) => actions.some((action) => HAS[action.kind](row))).length;
    const question = h(
      "p",
      {},
      `Of these ${plural(rows.length, "sample")}, ${held} already had that set.`,
    );
    const answer =
      ticked.size || !held
        ? ALL
        : await bench.notices.ask("Replace what is set?", question, [ALL, GAPS]);
    for (const row of answer ? rows : []) {
      for (const action of actions)
        if (answer === ALL || !HAS[action.kind](row)) bench.act(action, row.key);
    }
    // "All" also means the images that are still being measured.
    const drops = bench.site.drops.filter((drop) => !drop.finished).map((drop) => drop.id);
    const order = { actions, drops, done: rows.map((row) => row.key) };
    if (answer && !ticked.size && drops.length)
      bench.remember("standing", [...(bench.recall("standing") ?? []), order]);
    return answer;
  }

  function applyToNewcomers() {
    const standing = bench.recall("standing");
    if (!standing?.length) return;
    const open = standing.filter((order) => {
      const drops = bench.site.drops.filter((drop) => order.drops.includes(drop.id));
      for (const key of drops
        .flatMap((drop) => drop.keys)
        .filter((key) => !order.done.includes(key))) {
        order.done.push(key);
        for (const action of order.actions) bench.act(action, key);
      }
      return drops.some((drop) => !drop.finished);
    });
    bench.remember("standing", open);
  }

  $("bulk").onsubmit = async (event) => {
    event.preventDefault();
    const actions = ["scale", "year"]
      .map((kind) => ({ kind, text: $(`bulk-${kind}`).value.trim() }))
      .filter((action) => action.text);
    if (!actions.length || !(await apply(actions))) return;
    $("bulk").reset();
    $("viewer").focus({ preventScroll: true });
  };
  $("bulk-tags").onclick = () => apply([{ kind: "dpi_tag" }]);

  $("remove").onclick = async () => {
    const keys = [...ticked],
      path = `removals/${token()}`;
    const ask = (options) =>
      bench.server.ask(path, options).then(
        () => (bench.refresh(), true),
        (error) => void bench.notices.say(error.message, { bad: true }),
      );
    await bench.outbox.emptied();
    if (await ask({ method: "PUT", json: keys })) {
      bench.notices.say(`Removed ${plural(keys.length, "sample")}.`, {
        lasting: true,
        offer: ["Bring back", () => ask({ method: "DELETE" })],
      });
    }
  };

  bench.on("site", applyToNewcomers);
  bench.on("site view", () => {
    const rows = targets(),
      coming = bench.site.drops.some((drop) => drop.waiting.length > 1);
    $("bulk").hidden = bench.site.samples.length < 2 && !coming;
    $("remove").hidden = !ticked.size;
    setText($("bulk-set"), ticked.size ? `Set ${ticked.size}` : "Set all");
    if (bench.saved)
      $("bulk-tags").hidden = !bench.saved.dpi_tag || rows.every((row) => row.has_scale);
    setText($("bulk-tags"), `Scans? Use ${ticked.size ? "their" : "all"} dpi tags`);
  });
}
