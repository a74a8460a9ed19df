// Keeping the list of samples current: often while files are measured, and after every edit.

const BUSY_MS = 400,
  IDLE_MS = 4000;

export function watch(bench) {
  let timer,
    asking = false,
    again = false,
    looked = Date.now();

  bench.refresh = async () => {
    if (asking) return (again = true);
    clearTimeout(timer);
    [asking, again, looked] = [true, false, Date.now()];
    try {
      bench.site = await bench.server.json(`site/${bench.task}`, { seconds: 60 });
      bench.trouble = "";
      // The server was started anew on another folder.
      if (!bench.place.startsWith(bench.site.name)) location.reload();
    } catch (error) {
      bench.trouble = error.message;
    }
    asking = false;
    take(!again);
    if (again) bench.refresh();
  };

  function take(current) {
    bench.emit("site");
    const row = bench.row(bench.key);
    if (!row) bench.open(bench.row(bench.recall("key"))?.key ?? bench.inOrder()[0]?.key ?? null);
    // Another tab or a command may have edited it.
    else if (
      current &&
      row.version !== bench.saved?.version &&
      !bench.outbox.actionsFor(bench.key).length &&
      !bench.failure
    )
      bench.reload();
    wait();
  }

  function wait() {
    const busy = bench.site.drops.some((drop) => !drop.finished) || bench.trouble;
    const due = () => bench.visible && (busy || Date.now() - looked > IDLE_MS);
    timer = setTimeout(() => (due() ? bench.refresh() : wait()), BUSY_MS);
  }

  bench.on("answer", () => bench.outbox.actionsFor(bench.key).length || bench.refresh());
  take(true);
}
