// Crossdating, which follows every edit: its figures, its references and its suggestions.

import { button, fillFor, h } from "../dom.js";

export function dating(bench) {
  const { $ } = bench;
  let asking = false,
    asked = null,
    arriving = null;
  const nameOf = (one) => one && `${one.key} ${one.problem} ${one.year}`;
  const words = (one) => {
    const what = {
      undated: `its last year may be ${one.year}`,
      shifted: `its years may be ${Math.abs(one.shift)} too ${one.shift > 0 ? "early" : "late"}`,
    };
    return `${what[one.problem] ?? `${one.problem} at ${one.year}`}, ${Math.min(Math.round(100 * one.chance), 99)} % sure`;
  };

  /** The surest samples first, and within each from the bark inwards. */
  function suggestions() {
    const all = bench.dating?.suggestions ?? [];
    const surest = (one) =>
      Math.max(...all.filter((other) => other.key === one.key).map((other) => other.chance));
    return all.toSorted((a, b) => surest(b) - surest(a));
  }

  /** Only what was worked out for the sample as it now stands can be accepted. */
  const isCurrent = (one) =>
    one.edit &&
    bench.view === bench.saved &&
    one.key === bench.key &&
    bench.dating.version === bench.view?.version;
  const find = (name) => suggestions().find((one) => nameOf(one) === name && isCurrent(one));

  bench.suggested = () => {
    const one = bench.choice?.suggestion && find(bench.choice.suggestion);
    const gain =
      one?.r_before == null
        ? ""
        : ` r goes from ${one.r_before.toFixed(2)} to ${one.r_after.toFixed(2)}.`;
    return one ? { ...one, text: `${words(one)}: ${one.evidence}.${gain}` } : undefined;
  };

  function visit(one) {
    arriving = nameOf(one);
    bench.open(one.key);
    arrive();
  }

  function arrive() {
    const one = arriving && find(arriving);
    if (!one) return;
    arriving = null;
    bench.tools.use(null);
    bench.choose({ suggestion: nameOf(one) });
    bench.editor.lookAt(one.xy);
  }

  function accept(one) {
    bench.edit(one.edit, { version: bench.view.version });
    bench.choose(null);
  }

  function next() {
    const all = suggestions(),
      at = all.findIndex((one) => nameOf(one) === (arriving ?? bench.choice?.suggestion));
    visit(all[(at + 1) % all.length]);
  }

  const wanted = () =>
    JSON.stringify([
      bench.key,
      bench.site.references,
      bench.site.samples.map((row) => row.version),
    ]);

  async function refresh() {
    if (asking || asked === wanted() || !bench.key) return;
    const question = wanted();
    asking = true;
    try {
      bench.dating = await bench.server.json(`dating?key=${bench.key}`);
      asked = question;
    } catch {
      return; // the next look at the site asks again
    } finally {
      asking = false;
    }
    bench.emit("dating");
    arrive();
    if (asked !== wanted()) refresh();
    else if (bench.view) arriving = null;
  }

  function show() {
    const { summary, why_not, notes = [] } = bench.dating ?? {},
      { references, samples } = bench.site,
      all = suggestions();
    const undated =
      samples.length > 1 && samples.every((row) => row.last_year === null) && !references.length;
    const figures =
      summary?.eps == null || summary.intercorrelation == null
        ? null
        : `${summary.series} series, r ${summary.intercorrelation.toFixed(2)}, EPS ${summary.eps.toFixed(2)}`;
    const own = notes.find((note) => note.startsWith(`${bench.view?.id} `));
    const note = undated
      ? "Give the samples a last year, or add a reference."
      : (why_not ?? own ?? (all.length ? "" : "Nothing is suggested."));
    const chosen = bench.choice?.suggestion;
    const forget = (name) => () =>
      bench.server
        .ask(`references/${encodeURIComponent(name)}`, { method: "DELETE" })
        .then(bench.refresh);
    const row = (...children) => h("div", { class: "row" }, children);
    $("dating").hidden = !bench.dating;
    fillFor(
      $("dating"),
      [
        figures,
        note,
        references,
        chosen,
        all.map((one) => [nameOf(one), one.id, words(one), !!isCurrent(one)]),
      ],
      () => [
        row(
          h("h3", {}, figures ? figures : "Crossdating"),
          button("Reference…", () => $("upload").click(), {
            title: "Add dated series or a chronology: .rwl, .crn, .fh, .csv or .xlsx",
          }),
        ),
        references.map((name) =>
          row(
            h("span", {}, `Reference: ${name}`),
            button("×", forget(name), { "aria-label": `Remove ${name}` }),
          ),
        ),
        note && h("p", { class: "quiet" }, note),
        all.map((one) =>
          row(
            button(`${one.id}: ${words(one)}`, () => visit(one), {
              "aria-current": nameOf(one) === chosen,
              class: "suggestion",
            }),
            isCurrent(one) &&
              button("Accept", () => find(nameOf(one)) && accept(find(nameOf(one))), {
                "aria-label": `Accept ${words(one)}`,
              }),
          ),
        ),
      ],
    );
  }

  bench.on("site sample", refresh);
  bench.on("opened", () => queueMicrotask(arrive));
  bench.on("dating site view choice", show);
  bench.commands.add(
    {
      label: "Next suggestion",
      keys: ["S"],
      help: "go to crossdating's next suggestion",
      group: "go",
      enabled: () => suggestions().length,
      run: next,
    },
    {
      label: "Accept",
      keys: ["A"],
      help: "accept the suggestion",
      group: "strip",
      primary: true,
      shown: bench.suggested,
      run: () => accept(bench.suggested()),
    },
  );
}
