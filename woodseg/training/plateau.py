"""Training until the validation score is flat."""

from dataclasses import dataclass

from woodseg.training.checkpoint import History


@dataclass(frozen=True)
class Plateau:
    """The rate is cut whenever MIoU stalls. A stall after the last cut ends the run."""

    patience: int = 4  # validations without a gain, which make a stall
    least_gain: float = 0.002
    cuts: int = 2
    factor: float = 0.25

    def rate_factor(self, history: History) -> float:
        """0 once the score is flat. It follows from the history alone, so a run can resume."""
        best, waited, stalls = -1.0, 0, 0
        for validation in history:
            gained = validation["miou"] > best + self.least_gain
            best, waited = (validation["miou"], 0) if gained else (best, waited + 1)
            if waited == self.patience:
                waited, stalls = 0, stalls + 1
        return self.factor**stalls if stalls <= self.cuts else 0.0
