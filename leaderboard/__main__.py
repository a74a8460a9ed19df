"""`python -m leaderboard`."""

import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path

from leaderboard import benchmark, claims, entries, submit, tables
from leaderboard.shipping import shipping, standing_rows
from leaderboard.store import default_store
from leaderboard.worker import Worker
from woodseg.cli import run_command
from woodseg.cli.options import positive
from woodseg.datasets.parquet import Dataset
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.formats.tables import stream_csv
from woodseg.models.hub import DEFAULT_MODELS


def _revisions(options: Namespace) -> dict[str, tables.Results]:
    dataset = benchmark.dataset_named(options.dataset)
    found = tables.revisions(entries.results(default_store()), dataset, options.track)
    options.revision = options.revision or next(iter(found))
    if options.revision not in found:
        raise WoodsegError(f"there is no such revision: choose from {', '.join(found)}")
    return found


def _show(options: Namespace) -> None:
    found = _revisions(options)
    table = tables.ranking(found.pop(options.revision), options.self_reported)
    if options.csv:
        stream_csv(sys.stdout.buffer, table)
        return
    brief = tables.brief(table, options.track)
    print(brief.to_string(index=False, na_rep="") if len(table) else "no results yet")
    others = f" Others, for --revision: {', '.join(found)}." * bool(found)
    print(f"\nRevision {options.revision}.{others}")
    if options.dataset == benchmark.BENCHMARK:
        print(benchmark.SIMULATED_NOTE)


def _claims(options: Namespace) -> None:
    budgets = claims.by_budget(_revisions(options)[options.revision])
    if not budgets:
        print(f"This comparison has not been run: python -m leaderboard compare {options.track}")
    for budget, rows in budgets.items():
        print(f"Budget {budget} (preset, most steps, steps between validations)")
        for table in (claims.order(rows, options.track), claims.verdicts(rows, options.track)):
            print(f"\n{table.to_string(index=False, na_rep='')}\n")


def _submit(options: Namespace) -> None:
    store, dataset, entry = default_store(), benchmark.dataset_named(options.dataset), options.entry
    where = (options.track, dataset)
    if entry.lower().endswith(".zip"):
        request = submit.submit_masks(
            store, Path(entry), *where, options.name, training=options.training
        )
    elif entry in DEFAULT_MODELS.values() or Path(entry).is_dir():
        request = submit.submit_folder(
            store, entry, *where, options.name, training=options.training
        )
    else:  # another worker would have no token
        request = submit.submit_hub_model(
            store, entry, *where, False if options.queue_only else None, training=options.training
        )
    print(f"{request.name}: queued", flush=True)
    if not options.queue_only:
        _score_now(Worker(store, {dataset.name: dataset}, own_token=True), request)


def _score_now(worker: Worker, request: entries.Request) -> None:
    result, failure = f"results/{request.id}.json", f"failures/{request.ticket}.json"
    if result not in worker.store.names():
        print(f"{request.name}: running", flush=True)
        worker.handle(request)
    if request.ticket in worker.delays:
        raise WoodsegError(
            f"{request.name} is still queued: {worker.delays[request.ticket].reason}"
        )
    if result not in worker.store.names():
        raise WoodsegError(
            f"{request.name} failed: {entries.unpack(worker.store, failure)['reason']}"
        )
    scores = entries.unpack(worker.store, result)["scores"]
    print(f"{request.name}: scored, MIoU {scores['miou']:.4f}", flush=True)


def _status(_: Namespace) -> None:
    for row in entries.statuses(default_store(), None):
        print("{submitted}  {track}  {model}: {status}  {reason}".format(**row))


def _work(options: Namespace) -> None:
    worker = Worker(default_store(), benchmark.datasets())
    worker.drain() if options.once else worker.run_forever()
    for ticket, delay in worker.delays.items():
        print(f"{ticket} is still queued: {delay.reason}")


def _compare(options: Namespace) -> None:
    from leaderboard.compare import Budget, compare

    if options.ship and options.dataset != benchmark.BENCHMARK:
        raise WoodsegError("only rows on the benchmark are shipped")
    dataset, track = benchmark.dataset_named(options.dataset), options.track
    budget = Budget(options.preset, options.steps, options.validate_every)
    with shipping(dataset) if options.ship else nullcontext(default_store()) as store:
        worker = Worker(store, {dataset.name: dataset})
        _score_now(worker, submit.submit_threshold(store, track, dataset, training="nothing"))
        for request in compare(store, dataset, track, budget, options.runs, options.only):
            _score_now(worker, request)
    _claims(options)


def _rebuild(options: Namespace) -> None:
    tracks, dataset = options.tracks or TRACKS, Dataset(benchmark.BENCHMARK, benchmark.FOLDER)
    if unknown := {*tracks} - {*TRACKS}:
        raise WoodsegError(f"there is no track {min(unknown)!r}: choose from {', '.join(TRACKS)}")
    if options.simulate:
        benchmark.simulate(benchmark.FOLDER, options.simulate)
    with shipping(dataset) as store:
        for track in tracks:
            print(f"{track}, revision {dataset.revision(track)}")
            for request in standing_rows(store, dataset, track):
                _score_now(Worker(store, {dataset.name: dataset}), request)


def _build(options: Namespace) -> None:
    if options.folder.exists():
        raise WoodsegError(f"{options.folder} already exists: choose a new folder")
    benchmark.simulate(options.folder, TRACKS)


def _publish(options: Namespace) -> None:
    from leaderboard.publish import publish

    for repo in publish(
        options.owner, "zero-a10g" if options.hardware == "zerogpu" else "cpu-basic"
    ):
        print(f"https://huggingface.co/{repo}")
    print("To accept submissions, give the Space a secret HF_TOKEN that may write to the results.")


def main(arguments: list[str] | None = None) -> int:
    parser = ArgumentParser("python -m leaderboard", description="Rank models on a dataset.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def add(name: str, run: object, summary: str, on_dataset: bool = False) -> ArgumentParser:
        command = commands.add_parser(name, help=summary)
        command.set_defaults(run=run, revision=None)
        if on_dataset:
            command.add_argument("track", choices=TRACKS)
            command.add_argument(
                "--dataset", default=benchmark.BENCHMARK, help="a folder or owner/repo"
            )
        return command

    show = add("show", _show, "print the ranking", True)
    show.add_argument("--csv", action="store_true", help="with every column")
    show.add_argument("--self-reported", action="store_true", help="rank the submitted masks")
    for command in (show, add("claims", _claims, "set our order beside the papers'", True)):
        command.add_argument("--revision", help="an earlier one, as `show` lists them")
    entry = add("submit", _submit, "submit an entry and score it", True)
    entry.add_argument("entry", help="owner/repo[@revision], a model's folder, or a zip of masks")
    entry.add_argument("--name", default="", help="of a folder or a zip")
    entry.add_argument("--training", default="", help="what it was trained on")
    entry.add_argument("--queue-only", action="store_true", help="leave the scoring to a worker")
    add("status", _status, "list the submissions")
    add("work", _work, "score what is queued").add_argument(
        "--once", action="store_true", help="try each entry once, then stop"
    )
    comparison = add("compare", _compare, "train and score the papers' comparisons", True)
    comparison.add_argument("--steps", type=positive, default=20_000, help="at most, for each row")
    comparison.add_argument("--validate-every", type=positive, default=250, metavar="STEPS")
    comparison.add_argument("--preset", choices=("slim", "paper"), default="slim")
    comparison.add_argument("--only", nargs="+", default=(), metavar="ROW")
    comparison.add_argument("--runs", type=Path, default=Path("runs"), metavar="DIR")
    comparison.add_argument("--ship", action="store_true", help="keep the rows in the repository")
    rebuild = add("rebuild", _rebuild, "score the shipped rows that need no training")
    rebuild.add_argument("tracks", nargs="*", metavar="TRACK", help="default: all")
    rebuild.add_argument(
        "--simulate", nargs="+", choices=TRACKS, help="first make new revisions of these tracks"
    )
    share = add("publish", _publish, "create the models, datasets and Space on the Hub")
    share.add_argument("owner")
    share.add_argument("--hardware", choices=("zerogpu", "cpu"), default="zerogpu")
    add("build", _build, "simulate a benchmark in a new folder").add_argument("folder", type=Path)
    return run_command(parser, arguments)


if __name__ == "__main__":
    raise SystemExit(main())
