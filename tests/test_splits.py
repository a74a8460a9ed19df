from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import circles, save

from woodseg import Project, WoodsegError
from woodseg.cli import main
from woodseg.datasets.parquet import SPLITS, open_dataset
from woodseg.datasets.splits import Labelled, split_by_tree
from woodseg.state import Describe


def groups(*images, pattern=None):
    images = [Labelled(image) if isinstance(image, str) else image for image in images]
    splits = split_by_tree(images, pattern)
    return sorted(names for part in splits.groups.values() for names in part.values())


def test_discs_of_one_tree_stay_together_however_it_is_spelt():
    together = [["F03a", "f03b", "F-3 top"], ["F30a"], ["oak_a", "Oak_b", "oak-c"]]
    assert groups(*(name for names in together for name in names)) == together


def test_one_tree_is_not_three():
    with pytest.raises(WoodsegError, match=r"oak: oak_a, oak_b, oak_c.*--group"):
        groups("oak_a", "oak_b", "oak_c")
    assert len(groups("oak_a", "oak_b", "oak_c", pattern=".*")) == 3


def test_the_slices_of_a_stack_are_one_tree():
    slices = [Labelled(f"{stem}-{n}", stack=stem) for stem in ("ash", "elm", "fir") for n in (1, 2)]
    assert groups(*slices) == [["ash-1", "ash-2"], ["elm-1", "elm-2"], ["fir-1", "fir-2"]]


@given(st.lists(st.integers(0, 30), min_size=3, max_size=40).filter(lambda n: len({*n}) > 2))
def test_every_image_is_in_one_split_with_its_whole_tree(trees):
    images = [Labelled(f"IMG_{n}", f"{'tT'[n % 2]}{tree}") for n, tree in enumerate(trees)]
    found = [
        [trees[int(name[4:])] for names in part.values() for name in names]
        for part in split_by_tree(images).groups.values()
    ]
    assert all(found) and sum(map(len, found)) == len(trees)
    assert sum(len({*part}) for part in found) == len({*trees})


def test_a_card_claims_no_grouping_that_was_not_found(tmp_path, capsys):
    for number in range(3):
        for folder in ("images", "masks"):
            save(tmp_path / "lab" / folder / f"IMG_{number}.png", np.eye(32, dtype=np.uint8))
    assert main(["dataset", "cells", str(tmp_path / "lab"), "--out", str(tmp_path / "set")]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "set" / "README.md").read_text()):
        assert "Split by image" in text and "by tree" not in text


def test_a_projects_trees_go_before_names(tmp_path, capsys):
    rings, project = circles([40, 80], size_px=200, centre=(100, 100)), Project(tmp_path / "lab")
    trees = {"scan1": "P7", "scan2": "p7", "scan3": "P8", "scan4": "P9", "scan4b": ""}
    for name, tree in trees.items():
        replace(rings, image=replace(rings.image, name=name)).save(project.root / name)
        project.apply(name, Describe(tree=tree))
    assert main(["dataset", "rings", str(project.root), "--out", str(tmp_path / "set")]) == 0
    printed = capsys.readouterr().out
    assert "P7: scan1, scan2" in printed and "P9: scan4, scan4b" in printed
    dataset = open_dataset(tmp_path / "set")
    found = sorted([row.group for row in dataset.rows("rings", split)] for split in SPLITS)
    assert found == [["P7", "P7"], ["P8"], ["P9", "P9"]]
