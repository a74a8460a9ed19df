"""A model's name to a predictor. Only here is a back end chosen."""

from collections.abc import Callable

from woodseg.inference.backend import Backend
from woodseg.inference.predictor import Predictor
from woodseg.inference.torch_backend import backend_for
from woodseg.models.model import Model, ModelSource, model_for
from woodseg.models.outputs import USUAL_OUTPUTS

_backend_for: Callable[[Model], Backend] = backend_for


def choose_backends(choose: Callable[[Model], Backend]) -> None:
    """For the rest of this process, in place of torch on the best device."""
    global _backend_for
    _backend_for = choose


def predictor_for(task: str, source: ModelSource | None = None, borrow: bool = True) -> Predictor:
    """With `borrow`, the task's default model gives any maps that this one was not trained for."""
    model = model_for(task, source)
    lacking = borrow and {*USUAL_OUTPUTS[task].names} - {*model.config.trained}
    lender = predictor_for(task, borrow=False) if lacking and source else None
    return Predictor(model.name, model.config, _backend_for(model), lender)
