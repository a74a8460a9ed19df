"""`woodseg simulate` and `woodseg dataset`."""

from argparse import Namespace
from pathlib import Path

from woodseg.cli.options import AddCommand, positive
from woodseg.errors import WoodsegError
from woodseg.models.outputs import MASK_CLASSES

LARGEST_SIMULATION_PX = 6000


def add_commands(add: AddCommand) -> None:
    simulate = add("simulate", help="write labelled images of simulated wood")
    simulate.set_defaults(run=_simulate)
    simulate.add_argument("task", choices=MASK_CLASSES)
    simulate.add_argument(
        "--out", type=Path, default=Path("simulated"), metavar="DIR", help="default: simulated"
    )
    simulate.add_argument("--count", type=positive, default=8)
    simulate.add_argument("--seed", type=int, default=0, help="of the first image")
    simulate.add_argument("--size", type=positive, default=768, metavar="PX")
    simulate.add_argument(
        "--anatomy", choices=("conifer", "ring-porous", "semi-ring-porous", "diffuse-porous")
    )
    simulate.add_argument("--imaging", choices=("photo", "scan", "ct", "section"), help="for rings")

    dataset = add("dataset", help="turn labelled images or corrected results into a dataset")
    dataset.set_defaults(run=_dataset)
    dataset.add_argument("task", choices=MASK_CLASSES)
    dataset.add_argument(
        "source", type=Path, help="a folder of images with masks or Labelme files, or of results"
    )
    dataset.add_argument("--out", type=Path, required=True, metavar="DIR")
    dataset.add_argument(
        "--group", metavar="REGEX", help="the part of a name that is the tree, if none is recorded"
    )


def _simulate(options: Namespace) -> None:
    if not 64 <= options.size <= LARGEST_SIMULATION_PX:
        raise WoodsegError(f"the size must be from 64 to {LARGEST_SIMULATION_PX} pixels")
    if options.task == "rings" and options.anatomy == "semi-ring-porous":
        raise WoodsegError("semi-ring-porous wood is simulated only for cells")
    from woodseg.datasets.simulated import cell_row, ring_row, write_row

    for seed in range(options.seed, options.seed + options.count):
        if options.task == "rings":
            row = ring_row(seed, options.size, options.anatomy, options.imaging)
        else:
            row = cell_row(seed, options.size, options.anatomy)
        print(f"{write_row(row, options.out)}: {', '.join(row.tags)}")


def _dataset(options: Namespace) -> None:
    from woodseg.datasets.convert import convert

    splits = convert(options.source, options.task, options.out, options.group)
    for split, groups in splits.groups.items():
        print(f"{options.out}: {sum(map(len, groups.values()))} for {split}")
        for group, names in groups.items():
            print(f"  {group}: {', '.join(names)}")
    print(splits.account)
