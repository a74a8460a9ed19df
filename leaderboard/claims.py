"""Our order of the papers' rows beside theirs, and which of their claims stand out from noise."""

import numpy as np
import pandas as pd

from leaderboard.papers import CLAIMS, PUBLISHED_SCORES, ROWS
from leaderboard.score import picks
from leaderboard.tables import Results
from woodseg.metrics.pixels import pixel_scores

STANDARD_ERRORS = 2


def by_budget(found: Results) -> dict[str, dict[str, Results]]:
    """Each row's seeds, under each budget. Rows of different budgets are never compared."""
    budgets: dict[str, dict[str, Results]] = {}
    for result in found:
        if how := result.get("comparison"):
            budgets.setdefault(how["budget"], {}).setdefault(how["row"], []).append(result)
    return budgets


def order(rows: dict[str, Results], track: str) -> pd.DataFrame:
    published = pd.Series({name: row.published for name, row in ROWS[track].items()})
    mious = {name: pd.Series(_mious(seeds)) for name, seeds in rows.items()}
    table = pd.DataFrame(
        {
            "row": name,
            "miou": mious[name].mean(),
            "sd": mious[name].std(),
            "seeds": len(seeds),
            "flat": sum(seed["comparison"]["flat"] for seed in seeds),
            "steps": max(seed["comparison"]["curve"][-1][0] for seed in seeds),
            "paper's rank": int(published.rank(ascending=False)[name]),
            f"paper's {PUBLISHED_SCORES[track]} %": published[name],
        }
        for name, seeds in rows.items()
    )
    return table.sort_values("miou", ascending=False).round(4)


def verdicts(rows: dict[str, Results], track: str) -> pd.DataFrame:
    """The noise joins that of the test images, paired, with that of the seeds, pooled over rows."""
    repeated = [_mious(seeds) for seeds in rows.values() if len(seeds) > 1]
    seed_variance = np.mean([np.var(mious, ddof=1) for mious in repeated]) if repeated else 0
    resampled = {name: _resampled_mious(seeds) for name, seeds in rows.items()}
    lines = []
    for better, worse in CLAIMS[track]:
        gain, noise, verdict = np.nan, np.nan, "not run"
        if better in rows and worse in rows:
            first, second = rows[better], rows[worse]
            gain = float(np.mean(_mious(first)) - np.mean(_mious(second)))
            variance = np.var(resampled[better] - resampled[worse])
            variance += seed_variance * (1 / len(first) + 1 / len(second))
            noise = STANDARD_ERRORS * np.sqrt(variance)
            verdict = (
                "holds" if gain > noise else "reversed" if -gain > noise else "within the noise"
            )
            if not all(seed["comparison"]["flat"] for seed in first + second):
                verdict = "undecided: still learning"
            elif not repeated:
                verdict += " (one seed)"
        lines.append((f"{better} beats {worse}", gain, noise, verdict))
    return pd.DataFrame(lines, columns=["claim", "gain in miou", "noise", "verdict"]).round(4)


def curves(rows: dict[str, Results]) -> pd.DataFrame:
    points = [
        (seed["name"], step, miou)
        for seeds in rows.values()
        for seed in seeds
        for step, miou in seed["comparison"]["curve"]
    ]
    return pd.DataFrame(points, columns=["model", "step", "validation MIoU"])


def _mious(seeds: Results) -> list[float]:
    return [seed["scores"]["miou"] for seed in seeds]


def _resampled_mious(seeds: Results) -> np.ndarray:
    confusions = np.array([seed["confusions"] for seed in seeds])  # (seed, image, true, found)
    pooled = confusions[:, picks(confusions.shape[1])].sum(2)
    return np.mean([[pixel_scores(matrix)["miou"] for matrix in seed] for seed in pooled], axis=0)
