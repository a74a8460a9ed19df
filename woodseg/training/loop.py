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

from woodseg.errors import HubUnavailable, WoodsegError
from woodseg.inference.hardware import best_device, has_fast_bfloat16
from woodseg.metrics.pixels import IGNORED, confusion_matrix, pixel_scores
from woodseg.models.config import ModelConfig
from woodseg.models.hub import WEIGHTS_FILE, push_model
from woodseg.models.model import Model, copy_weights, load_model, save_model
from woodseg.training.card import write_card, write_curves
from woodseg.training.checkpoint import History, load_checkpoint, save_checkpoint
from woodseg.training.data import Batch, Batches
from woodseg.training.losses import class_targets, total_loss
from woodseg.training.optimisers import make_optimisers
from woodseg.training.run import Run

CHECKPOINT_FILE = "resume.safetensors"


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
    config, pool_fold = run.trained_config(sources), None if run.dataset else run.fold
    batches = Batches(recipe, sources, config, where, process, pool_fold)
    validation = Batches(recipe, [held_out], config, where, fold=pool_fold).fixed(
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
        if run.plateau and not (rate := rate * run.plateau.rate_factor(history)):
            break
        if freezes:
            network.get_submodule("encoder").requires_grad_(not phase.frozen_encoder)
        images, targets = batches.at(step)
        loss = total_loss(running(images), targets, config.outputs, recipe, alpha)
        accelerator.backward(loss)
        if recipe.most_gradient:
            accelerator.clip_grad_norm_(network.parameters(), recipe.most_gradient)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
            optimiser.zero_grad()
        losses.append(loss.detach())
        if accelerator.is_main_process and (
            (step + 1) % run.validate_every == 0 or step + 1 == recipe.steps
        ):
            scores = _validate(network, validation, run, alpha)
            history.append(
                {"step": step + 1, "training_loss": float(torch.stack(losses).mean()), **scores}
            )
            progress.set_postfix(loss=scores["validation_loss"], miou=scores["miou"])
            losses.clear()
            _save(run, config, network, plain, history)
            if run.push_to and time.monotonic() - pushed_at > run.push_every_s:
                pushed_at = time.monotonic()
                try:
                    push_model(run.out, run.push_to)
                except HubUnavailable as error:
                    logging.getLogger(__name__).warning("%s; training goes on", error)
    if accelerator.is_main_process:
        _publish(run, config, network, history)
        if "background" in config.trained:  # thresholds are for the task's own classes
            _publish(run, _calibrated(run), network, history)
    if run.push_to and accelerator.is_main_process:
        push_model(run.out, run.push_to)
    accelerator.wait_for_everyone()
    return history


def _calibrated(run: Run) -> ModelConfig:
    from woodseg.training.calibrate import calibrated  # needs the image libraries, unlike training

    # A run of a few steps is a trial, which a long calibration would only hold up.
    count = min(run.recipe.calibration_images, run.recipe.steps // 20 + 1)
    return calibrated(load_model(run.out), count, run.rows()[1] if run.dataset else None).config


def _initial_network(run: Run, fresh: bool) -> nn.Module:
    torch.manual_seed(run.recipe.seed)
    network = run.config.build()
    if fresh and run.recipe.start:
        copy_weights(load_model(run.recipe.start), network, run.config.outputs)
    elif fresh and run.recipe.imagenet_encoder:
        network.load_imagenet_encoder()  # type: ignore[operator]
    return network


@torch.no_grad()
def _validate(
    network: nn.Module, batches: list[Batch], run: Run, alpha: Tensor
) -> dict[str, float]:
    meaning = run.config.outputs
    count = len(meaning.classes)
    losses, confusion = [], np.zeros((count, count), np.int64)
    network.eval()
    for images, targets in batches:
        outputs = network(images).float()
        losses.append(float(total_loss(outputs, targets, meaning, run.recipe, alpha)))
        shares = class_targets(targets, meaning)
        true = shares.max(1).indices.masked_fill(shares[:, 0].isnan(), IGNORED)
        predicted = outputs[:, :count].max(1).indices
        confusion += confusion_matrix(true.cpu().numpy(), predicted.cpu().numpy(), count)
    network.train()
    return {"validation_loss": float(np.mean(losses)), **pixel_scores(confusion)}


def _save(
    run: Run,
    config: ModelConfig,
    network: nn.Module,
    optimisers: Sequence[Optimizer],
    history: History,
) -> None:
    if not np.isfinite(history[-1]["training_loss"]):
        raise WoodsegError("training diverged; the last good checkpoint is kept")
    save_checkpoint(run.out / CHECKPOINT_FILE, run.identity, network, optimisers, history)
    _publish(run, config, network, history)


def _publish(run: Run, config: ModelConfig, network: nn.Module, history: History) -> None:
    save_model(Model(run.out.name, config, network), run.out)
    write_card(run, network, history)
    write_curves(run.out, history)
