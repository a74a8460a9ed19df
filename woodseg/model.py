"""A model is a folder with config.json and model.safetensors. Nothing in it is ever run."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from woodseg.errors import WoodsegError
from woodseg.files import replacing, sha256
from woodseg.hub import CONFIG_FILE, DEFAULT_MODELS, MOST_WEIGHT_BYTES, WEIGHTS_FILE, locate_model
from woodseg.networks.config import ModelConfig, read_config, write_config

MOST_PARAMETERS = 100_000_000


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    config: ModelConfig
    network: nn.Module

    @property
    def size_multiple(self) -> int:
        """What the network's input must be a multiple of, in height and width."""
        return getattr(self.network, "size_multiple", 32)


def network_input(pixels: Tensor, brightness: Tensor | float) -> Tensor:
    """Log brightness relative to the subject's mean, so that exposure makes no difference."""
    return 2 * (pixels / (brightness + 0.5) + 0.1).log()


def with_guide(inputs: Tensor, pith_xy: Tensor) -> Tensor:
    """Add the change in brightness away from the pith, (batch, 2), or zeros where that is NaN.

    A band of latewood often looks the same from both sides, and only its outer edge ends a year.
    """
    along_y, along_x = torch.gradient(inputs.mean(1), dim=(1, 2))
    x = torch.arange(inputs.shape[3], device=inputs.device) - pith_xy[:, 0, None, None]
    y = torch.arange(inputs.shape[2], device=inputs.device)[:, None] - pith_xy[:, 1, None, None]
    outward = (along_x * x + along_y * y) * (x * x + y * y + 4).rsqrt()
    return torch.cat([inputs, (10 * outward.nan_to_num()[:, None]).clamp(-3, 3)], 1)


def save_model(model: Model, folder: Path) -> None:
    weights = {name: w.contiguous() for name, w in model.network.state_dict().items()}
    with replacing(folder / WEIGHTS_FILE) as draft:
        draft.write_bytes(save(weights))
    write_config(folder / CONFIG_FILE, model.config)


def load_model(name: str | Path) -> Model:
    """Load a bundled model by name, a folder, or `owner/repo[@revision]` from the Hub."""
    folder, label = locate_model(name)
    weights = folder / WEIGHTS_FILE
    if not weights.is_file():
        raise WoodsegError(
            f"{label} has no {WEIGHTS_FILE}; weights in other formats are never read"
        )
    return _load(folder.resolve(), label, weights.stat().st_mtime_ns)


@lru_cache(6)
def _load(folder: Path, label: str, _modified_ns: int) -> Model:
    config = read_config(folder / CONFIG_FILE)
    if (folder / WEIGHTS_FILE).stat().st_size > MOST_WEIGHT_BYTES:
        raise WoodsegError(f"{label}: the weights are over {MOST_WEIGHT_BYTES >> 20} MB")
    with torch.device("meta"):  # takes no memory, however much the config asks for
        parameters = sum(weight.numel() for weight in config.build().parameters())
    if parameters > MOST_PARAMETERS:
        raise WoodsegError(
            f"{label}: {parameters:,} parameters is over the limit of {MOST_PARAMETERS:,}"
        )
    network = config.build()
    try:
        network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    except SafetensorError as error:
        raise WoodsegError(f"{label}: {WEIGHTS_FILE} is damaged ({error})") from None
    except RuntimeError:
        raise WoodsegError(
            f"{label}: the weights do not fit the network in {CONFIG_FILE}"
        ) from None
    return Model(f"{label} ({sha256(folder / WEIGHTS_FILE)[:8]})", config, network.eval())


def model_for(task: str, source: "ModelSource | None") -> Model:
    """The model that `source` names, or the task's default."""
    model = source if isinstance(source, Model) else load_model(source or DEFAULT_MODELS[task])
    if model.config.task != task:
        raise WoodsegError(f"{model.name} is a model for {model.config.task}, not for {task}")
    return model


ModelSource = str | Path | Model
