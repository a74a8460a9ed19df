// The first screen, the examples, and links such as ?tab=cells&model=owner/repo&example=2.

import { h, setText } from "../dom.js";

export function welcome(bench) {
  const { $, site, task, server } = bench;
  const example = (number) =>
    server.file(`examples/${task}/${number}`).then(
      (file) => bench.drop([file]),
      (error) => bench.notices.say(`${error.message}.`, { bad: true }),
    );
  setText($("purpose"), bench.editor.purpose);
  const examples = () =>
    site.examples.map((caption, i) => {
      const picture = h("img", {
        alt: "",
        loading: "lazy",
        src: `${server.root}examples/${task}/${i + 1}`,
      });
      return h("button", { onclick: () => example(i + 1) }, picture, caption);
    });
  $("examples").append(...examples());
  $("more-examples").onclick = () =>
    bench.notices.ask(
      "Add a simulated example",
      h("div", { class: "examples" }, examples()),
      [],
      "Close",
    );
  setText(
    $("kept"),
    site.kept_hours
      ? `Your work is private to this browser. It is kept for ${site.kept_hours} hours after your last visit${site.on_space ? ", or until this Space restarts" : ""}, so export it.`
      : `Every edit is saved at once, in ${site.folder}`,
  );
  bench.on("site", () => $("bench").classList.toggle("empty", !bench.site.samples.length));

  const address = new URL(location.href),
    link = address.searchParams;
  const isOurs = ["cells", "leaderboard"].includes(link.get("tab"))
    ? link.get("tab") === task
    : task === "rings";
  $("model").value = (isOurs && link.get("model")) || (bench.recall("model") ?? "");
  $("model").onchange = () => bench.remember("model", $("model").value);
  if (isOurs && link.has("example")) {
    example(Number(link.get("example")) || 0);
    link.delete("example"); // so that a reload comes back to the work, and not to the example
    history.replaceState(history.state, "", address);
  }
}
