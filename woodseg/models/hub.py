"""Where models live: in the package, in a folder, or on the Hugging Face Hub."""

import os
import time
from functools import lru_cache
from pathlib import Path

from woodseg.errors import WoodsegError
from woodseg.models.hub_client import HUB_NAME, Token, asking_hub, resolve, split_name, upload

DEFAULT_MODELS = {"rings": "dafnet-rings", "cells": "cellnet-cells"}
CONFIG_FILE, WEIGHTS_FILE, CARD_FILE = "config.json", "model.safetensors", "README.md"
MOST_WEIGHT_BYTES = 400 * 2**20
MOST_CONFIG_BYTES = 2**20
FRESH_S = 10  # how long a branch's commit is trusted, so that a batch does not ask for each image


def bundled_folder(name: str) -> Path:
    """A wheel has the weights inside the package; a checkout has them beside it."""
    package = Path(__file__).parents[1]
    return (package if (package / "weights").is_dir() else package.parent) / "weights" / name


def hub_owner() -> str | None:
    return os.environ.get("WOODSEG_HUB") or None


def locate_model(name: str | Path) -> tuple[Path, str]:
    """The model's folder, downloaded if need be, and a label that tells which model it is.

    This uses the machine's folders, token and cache, so a stranger's name goes through
    `visitors_model` first.
    """
    if name in DEFAULT_MODELS.values():
        if not hub_owner():
            return bundled_folder(str(name)), str(name)
        name = f"{hub_owner()}/woodseg-{name}"
    elif Path(name).is_dir():
        return Path(name), Path(name).resolve().name
    if isinstance(name, Path) or not HUB_NAME.fullmatch(name):
        bundled = ", ".join(DEFAULT_MODELS.values())
        raise WoodsegError(f"{name} is not a model: give {bundled}, a folder, or owner/repo")
    repo, commit = _own_commit(name, _period())
    folder = _cached(repo, commit) or _download(*pin_model(f"{repo}@{commit}"), None)
    return folder, f"{repo}@{commit[:8]}"


def visitors_model(name: str, token: str | None = None) -> str:
    """A name that is safe to load, for the one that a stranger gave.

    The Hub must show the model to someone with no token, or with `token`, the stranger's own,
    even if this machine has it cached. It is then downloaded, and named by its commit.
    """
    if name in DEFAULT_MODELS.values():
        return name
    return _visitors_commit(name, token or False, _period())


def pin_model(name: str, token: Token = None) -> tuple[str, str]:
    """The repo and the commit that `owner/repo[@revision]` names now, if it holds a model."""
    repo, revision = split_name(name)
    with asking_hub(repo, token) as api:
        info = api.model_info(repo, revision=revision, files_metadata=True)
        if info.gated:  # its listing is open to all, but not its files
            api.auth_check(repo)
    sizes = {file.rfilename: file.size or 0 for file in info.siblings or []}
    for file, most in ((WEIGHTS_FILE, MOST_WEIGHT_BYTES), (CONFIG_FILE, MOST_CONFIG_BYTES)):
        if file not in sizes:
            raise WoodsegError(f"{repo} has no {file}; pickles and ONNX files are never read")
        if sizes[file] > most:
            raise WoodsegError(f"{repo}: {file} is over the limit of {most >> 20} MB")
    return repo, str(info.sha)


def push_model(folder: Path, repo: str) -> str:
    """Upload a model's config, weights and card in one commit, and return the commit."""
    files = {name: folder / name for name in (CONFIG_FILE, WEIGHTS_FILE, CARD_FILE)}
    commit = upload(repo, "model", {name: path for name, path in files.items() if path.exists()})
    _own_commit.cache_clear()
    return commit


def _period() -> float:
    return time.monotonic() // FRESH_S


@lru_cache(32)
def _own_commit(name: str, _when: float) -> tuple[str, str]:
    repo, revision = split_name(name)
    return repo, resolve(repo, "model", revision)


@lru_cache(32)
def _visitors_commit(name: str, token: Token, _when: float) -> str:
    repo, commit = pin_model(name, token)
    _download(repo, commit, token)
    return f"{repo}@{commit}"


def _cached(repo: str, commit: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    config, weights = (
        try_to_load_from_cache(repo, file, revision=commit) for file in (CONFIG_FILE, WEIGHTS_FILE)
    )
    return Path(config).parent if isinstance(config, str) and isinstance(weights, str) else None


def _download(repo: str, commit: str, token: Token) -> Path:
    with asking_hub(repo, token) as api:
        api.hf_hub_download(repo, CONFIG_FILE, revision=commit)
        return Path(api.hf_hub_download(repo, WEIGHTS_FILE, revision=commit)).parent
