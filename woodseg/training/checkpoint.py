"""The state that a killed run resumes from, in one file that prediction never opens."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from woodseg.errors import WoodsegError
from woodseg.files import replacing

History = list[dict[str, float]]


def save_checkpoint(
    path: Path, run: str, network: nn.Module, optimisers: Sequence[Optimizer], history: History
) -> None:
    """`run` describes the recipe, so that another one cannot resume from here by mistake."""
    tensors = {f"network/{name}": weight for name, weight in network.state_dict().items()}
    for number, optimiser in enumerate(optimisers):
        for index, state in optimiser.state_dict()["state"].items():
            tensors |= {f"{number}/{index}/{name}": value for name, value in state.items()}
    with replacing(path) as draft:
        packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
        save_file(packed, draft, {"run": run, "history": json.dumps(history)})


def load_checkpoint(
    path: Path, run: str, network: nn.Module, optimisers: Sequence[Optimizer]
) -> History:
    """Restore the network and the optimisers, and return the validations so far."""
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    if metadata["run"] != run:
        raise WoodsegError(f"{path.parent} holds a run with other settings: choose another folder")
    groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in load_file(path).items():
        group, name = key.rsplit("/", 1)
        groups[group][name] = tensor
    network.load_state_dict(groups["network"])
    for number, optimiser in enumerate(optimisers):
        # Fused optimisers need each state laid out in memory as its parameter is.
        state = {
            index: {
                name: weight.detach().clone().copy_(value) if value.ndim else value
                for name, value in groups[f"{number}/{index}"].items()
            }
            for index, weight in enumerate(optimiser.param_groups[0]["params"])
        }
        optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    history: History = json.loads(metadata["history"])
    return history
