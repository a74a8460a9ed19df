"""The one training loop, for every network and recipe, on one process or many."""

import logging
import time
from collections.abc import Sequence

import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn
from torch.optim import Optimizer
from tqdm import tqdm

from woodseg.errors import WoodsegError
from woodseg.hardware import best_device, has_fast_bfloat16
from woodseg.hub import WEIGHTS_FILE, HubUnavailable, push_model
from woodseg.metrics.pixels import IGNORED, confusion_matrix, pixel_scores
from woodseg.model import Model, load_model, save_model
from woodseg.tasks import TASKS
from woodseg.training.card import write_card, write_curves
from woodseg.training.checkpoint import History, load_checkpoint, save_checkpoint
from woodseg.training.data import Batch, Batches
from woodseg.training.losses import task_loss
from woodseg.training.optimisers import make_optimisers
from woodseg.training.recipes import Recipe
from woodseg.training.run import Run

CHECKPOINT_FILE = "resume.safetensors"
MOST_GRADIENT = 2.0


def train(run: Run) -> History:
    """Train into `run.out`, going on from its checkpoint if it has one. Returns the validations."""
    recipe, checkpoint = run.recipe, run.out / CHECKPOINT_FILE
    if not checkpoint.exists() and (run.out / WEIGHTS_FILE).exists():
        raise WoodsegError(f"{run.out} already holds a model: choose another folder")
    device = best_device()
    bfloat16 = has_fast_bfloat16(device)
    freezes = any(phase.frozen_encoder for phase in recipe.phases)
    accelerator = Accelerator(
        cpu=device.type == "cpu",
        mixed_precision="bf16" if bfloat16 else "no",
        kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=freezes)],
    )
    network = _initial_network(run, fresh=not checkpoint.exists())
    network.to(accelerator.device).to(memory_format=torch.channels_last)
    plain = make_optimisers(
        network, recipe.optimiser, torch.bfloat16 if bfloat16 else torch.float32
    )
    history = (
        load_checkpoint(checkpoint, run.identity, network, plain) if checkpoint.exists() else []
    )
    running, *optimisers = accelerator.prepare(network, *plain)

    sources, held_out = run.sources()
    where, process = str(accelerator.device), (accelerator.process_index, accelerator.num_processes)
    batches = Batches(recipe, sources, run.config.guided, where, process)
    validation = Batches(recipe, [held_out], run.config.guided, where).fixed(
        recipe.validation_crops
    )
    alpha = batches.class_weights()

    first, losses, pushed_at = int(history[-1]["step"]) if history else 0, [], time.monotonic()
    quiet = not accelerator.is_main_process
    progress = tqdm(
        range(first, recipe.steps),
        "training",
        recipe.steps,
        initial=first,
        disable=quiet,
        mininterval=1,
    )
    for step in progress:
        phase, rate = recipe.phase_at(step)
        if freezes:
            network.get_submodule("encoder").requires_grad_(not phase.frozen_encoder)
        images, targets = batches.at(step)
        loss = task_loss(running(images), targets, recipe.task, recipe.focal_gamma, alpha)
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(network.parameters(), MOST_GRADIENT)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach())
        if accelerator.is_main_process and (
            (step + 1) % run.validate_every == 0 or step + 1 == recipe.steps
        ):
            scores = _validate(network, validation, recipe, alpha)
            history.append(
                {"step": step + 1, "training_loss": float(torch.stack(losses).mean()), **scores}
            )
            progress.set_postfix(loss=scores["validation_loss"], miou=scores["miou"])
            losses.clear()
            _save(run, network, plain, history)
            if run.push_to and time.monotonic() - pushed_at > run.push_every_s:
                pushed_at = time.monotonic()
                try:
                    push_model(run.out, run.push_to)
                except HubUnavailable as error:
                    logging.getLogger(__name__).warning("%s; training goes on", error)
    if first == recipe.steps and accelerator.is_main_process:  # killed after its last checkpoint
        _publish(run, network, history)
    if run.push_to and accelerator.is_main_process:
        push_model(run.out, run.push_to)
    accelerator.wait_for_everyone()
    return history


def _initial_network(run: Run, fresh: bool) -> nn.Module:
    torch.manual_seed(run.recipe.seed)
    network = run.config.build()
    if fresh and run.recipe.start:
        network.load_state_dict(load_model(run.recipe.start).network.state_dict())
    elif fresh and run.recipe.imagenet_encoder:
        network.load_imagenet_encoder()  # type: ignore[operator]
    return network


@torch.no_grad()
def _validate(
    network: nn.Module, batches: list[Batch], recipe: Recipe, alpha: Tensor
) -> dict[str, float]:
    count = len(TASKS[recipe.task].classes)
    losses, confusion = [], np.zeros((count, count), np.int64)
    network.eval()
    for images, targets in batches:
        outputs = network(images).float()
        losses.append(float(task_loss(outputs, targets, recipe.task, recipe.focal_gamma, alpha)))
        true = targets[:, :count].max(1).indices.masked_fill(targets[:, 0].isnan(), IGNORED)
        predicted = outputs[:, :count].max(1).indices
        confusion += confusion_matrix(true.cpu().numpy(), predicted.cpu().numpy(), count)
    network.train()
    return {"validation_loss": float(np.mean(losses)), **pixel_scores(confusion)}


def _save(run: Run, network: nn.Module, optimisers: Sequence[Optimizer], history: History) -> None:
    if not np.isfinite(history[-1]["training_loss"]):
        raise WoodsegError("training diverged; the last good checkpoint is kept")
    save_checkpoint(run.out / CHECKPOINT_FILE, run.identity, network, optimisers, history)
    _publish(run, network, history)


def _publish(run: Run, network: nn.Module, history: History) -> None:
    save_model(Model(run.out.name, run.trained_config, network), run.out)
    write_card(run, network, history)
    write_curves(run.out, history)
