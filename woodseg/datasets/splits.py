"""Which images show the same tree or slide, and splits that keep those together."""

import hashlib
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from woodseg.errors import WoodsegError

# F02a and F02b are discs of the tree F02, as oak_a and oak_b are of oak.
NAME_TO_FIRST_NUMBER = r"^\D*\d+|^.+(?=[\W_]+[^\W\d_]$)"
HELD_OUT_SHARE = 0.15


class Labelled(NamedTuple):
    name: str
    tree: str = ""  # as a project records it, with any site
    stack: str = ""  # of which it is a slice


@dataclass(frozen=True)
class Splits:
    groups: dict[str, dict[str, list[str]]]  # by split: the names of each group's images
    account: str  # of how the groups were found, for the user and for the card


def split_by_tree(images: Sequence[Labelled], pattern: str | None = None) -> Splits:
    """A recorded tree goes before the part of a name that `pattern` matches."""
    try:
        stem_in = re.compile(pattern or NAME_TO_FIRST_NUMBER, re.IGNORECASE).search
    except re.error as error:
        raise WoodsegError(f"the group pattern is not a regular expression: {error}") from None

    def stem(image: Labelled) -> str:
        name = unicodedata.normalize("NFC", image.stack or image.name)
        return (found[0] if (found := stem_in(name)) else "") or name

    trees: dict[str, set[str]] = defaultdict(set)
    for image in (image for image in images if image.tree):
        trees[_folded(stem(image))].add(image.tree)
    titles: dict[str, str] = {}
    groups: dict[str, list[str]] = defaultdict(list)
    for image in images:
        # An image with no record joins the tree of those that are named like it.
        alike = trees[_folded(stem(image))]
        title = image.tree or (min(alike) if len(alike) == 1 else stem(image))
        groups[titles.setdefault(_folded(title), title)].append(image.name)

    if len(groups) < 3:
        seen = "; ".join(f"{title}: {', '.join(names[:4])}" for title, names in groups.items())
        raise WoodsegError(
            f"three splits need labels for three trees or slides, but there are {len(groups)}"
            + f" ({seen}). If that is wrong, say which part of a name is the tree with --group"
            * bool(groups)
        )
    # In an order that is fixed, but unrelated to the names.
    order = sorted(groups, key=lambda title: hashlib.sha256(title.encode()).digest())
    held = max(round(HELD_OUT_SHARE * len(order)), 1)
    parts = {"train": order[2 * held :], "validation": order[held : 2 * held], "test": order[:held]}
    return Splits(
        {split: {title: groups[title] for title in sorted(part)} for split, part in parts.items()},
        _account(groups, {image.name for image in images if image.tree}),
    )


def _folded(text: str) -> str:
    """F03, f-03 and F3 are one tree, but 1-12 and 11-2 are two."""
    words = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFC", text).casefold())
    return " ".join(word.lstrip("0") or "0" for word in words) or text


def _account(groups: dict[str, list[str]], recorded: set[str]) -> str:
    counts = Counter(
        "recorded" if name in recorded else "named" if len(names) > 1 else "alone"
        for names in groups.values()
        for name in names
    )
    risk = "If any of those show the same tree or slide, test scores will be too high"
    if counts.keys() == {"alone"}:
        return f"Split by image: no trees are recorded, and no two names are alike. {risk}."
    ways = {
        "recorded": "grouped by the tree that the project records",
        "named": "grouped by name, as a guess at the tree or slide",
        "alone": f"in no group. {risk}",
    }
    told = "; ".join(f"{counts[way]} {text}" for way, text in ways.items() if counts[way])
    return f"No group is in two splits. Images: {told}."
