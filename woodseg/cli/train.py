"""`woodseg train`, `woodseg calibrate` and `woodseg push`."""

import json
import shlex
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from woodseg.cli.options import MODEL_HELP, AddCommand, positive
from woodseg.datasets.tracks import TRACKS
from woodseg.errors import WoodsegError
from woodseg.models.networks import ARCHITECTURES
from woodseg.training.recipes import RECIPES

OVERRIDES = ("architecture", "preset", "steps", "batch_size", "crop_px", "start", "seed", "folds")


def add_commands(add: AddCommand) -> None:
    train = add("train", help="train a model; the same command resumes a run that was killed")
    train.set_defaults(run=_train)
    train.add_argument("recipe", choices=RECIPES)
    train.add_argument("--out", type=Path, metavar="DIR", help="default: runs/RECIPE")
    train.add_argument("--dataset", help="a folder or owner/repo; default: the simulator")
    train.add_argument("--track", choices=TRACKS, help="of the dataset; default: the recipe's task")
    train.add_argument("--start", metavar="MODEL", help=f"fine-tune {MODEL_HELP}")
    train.add_argument("--architecture", choices=ARCHITECTURES)
    train.add_argument("--preset", choices=("slim", "paper"))
    train.add_argument(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="change a setting of the network, such as cbam=false or encoder=resnet34",
    )
    for name in ("--steps", "--batch-size", "--crop-px", "--folds"):
        train.add_argument(name, type=positive, metavar="N")
    train.add_argument("--seed", type=positive, metavar="N")
    train.add_argument(
        "--validate-every", type=positive, default=500, metavar="STEPS", help="and save"
    )
    train.add_argument("--push-to", metavar="OWNER/REPO", help="upload during and after training")

    calibrate = add("calibrate", help="choose a model's thresholds on validation data")
    calibrate.set_defaults(run=_calibrate)
    calibrate.add_argument("model", help=MODEL_HELP)
    calibrate.add_argument("--out", type=Path, required=True, metavar="DIR", help="may be its own")
    calibrate.add_argument("--dataset", help="a folder or owner/repo; default: the simulator")
    calibrate.add_argument("--count", type=positive, default=48, help="of images; default: 48")

    push = add("push", help="upload a model to the Hugging Face Hub")
    push.set_defaults(run=_push)
    push.add_argument("model", help=MODEL_HELP)
    push.add_argument("repo", metavar="OWNER/REPO")


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    return name, value if name == "encoder" else json.loads(value)


def _train(options: Namespace) -> None:
    from woodseg.training.loop import train
    from woodseg.training.run import Run, config_for

    given = {name: value for name in OVERRIDES if (value := getattr(options, name)) is not None}
    recipe = replace(RECIPES[options.recipe], **given)
    if recipe.start and (options.architecture or options.preset or options.set):
        raise WoodsegError(
            "a model that is fine-tuned keeps its network: drop --architecture, --preset and --set"
        )
    config = config_for(recipe, dict(options.set), options.track)
    # The card is public, so it names folders without saying where they are.
    words = [Path(word).name if Path(word).is_absolute() else word for word in options.words]
    out = options.out or Path("runs", options.recipe)
    run = Run(
        recipe,
        config,
        out,
        options.dataset,
        None,
        options.validate_every,
        options.push_to,
        command=shlex.join(["woodseg", *words]),
        track=options.track,
    )
    mious = []
    for fold in run.folds():
        for last in train(fold)[-1:]:  # only the main process has validations
            mious.append(last["miou"])
            print(f"{fold.out}: validation MIoU {last['miou']:.3f}, MPA {last['mpa']:.3f}")
    if len(mious) > 1:
        print(f"mean MIoU over {len(mious)} folds: {sum(mious) / len(mious):.3f}")


def _calibrate(options: Namespace) -> None:
    from woodseg.datasets.parquet import open_dataset
    from woodseg.models.hub import WEIGHTS_FILE
    from woodseg.models.model import load_model, save_model
    from woodseg.training.calibrate import calibrated

    model, out = load_model(options.model), options.out
    if (out / WEIGHTS_FILE).exists() and out.resolve() != Path(options.model).resolve():
        raise WoodsegError(f"{out} already holds a model: choose another folder")
    rows = options.dataset and open_dataset(options.dataset).rows(model.config.task, "validation")
    save_model(model := calibrated(model, options.count, rows), out)
    print(f"{out}: {model.config.thresholds}")


def _push(options: Namespace) -> None:
    from woodseg.models.hub import locate_model, push_model
    from woodseg.models.model import load_model

    load_model(options.model)  # only what loads is worth sharing
    print(f"{options.repo}@{push_model(locate_model(options.model)[0], options.repo)}")
