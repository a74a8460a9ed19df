"""Asking the Hugging Face Hub, which may refuse, limit, garble or never answer."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from woodseg.errors import HubError, HubRefused, HubUnavailable, WoodsegError

if TYPE_CHECKING:
    import httpx2
    from huggingface_hub import HfApi

HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@([\w./-]+))?", re.ASCII)
LONGEST_SILENCE_S = 30.0
USUAL_LIMIT_WAIT_S = 60  # after a 429 that gives no time
# None is this machine's token, if it has one, and False is no token.
Token = str | Literal[False] | None
_limited_until: dict[Token, float] = {}


def split_name(name: str) -> tuple[str, str | None]:
    found = HUB_NAME.fullmatch(name)
    if not found:
        raise WoodsegError(f"{name[:80]!r} is not a Hub name of the form owner/repo[@revision]")
    return found[1], found[2]


@contextmanager
def asking_hub(name: str, token: Token = None) -> Iterator["HfApi"]:
    """A client whose every failure is a `HubError` about `name`. It honours rate limits."""
    import httpx2
    from huggingface_hub import HfApi, errors

    _prepare_client()
    if (wait_s := _limited_until.get(token, 0) - time.monotonic()) > 0:
        raise _limited(name, wait_s)
    try:
        yield HfApi(token=token)
    except WoodsegError:
        raise
    except errors.HFValidationError as error:
        raise WoodsegError(str(error)) from None
    # Xet raises plain RuntimeErrors and OSErrors, and a garbled reply gives a ValueError.
    except (httpx2.HTTPError, OSError, RuntimeError, ValueError) as error:
        hidden = isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__
        raise _explained(name, hidden or error, token) from None


def resolve(repo: str, kind: str, revision: str | None) -> str:
    """The commit that a revision names now or, while the Hub is away, named when last asked."""
    from huggingface_hub import HfApi, errors

    asked: dict[str, Any] = {"repo_type": kind, "revision": revision}
    try:
        with asking_hub(repo) as api:
            return api.resolve_revision(repo, **asked).resolved
    except errors.RevisionResolutionError:
        raise HubUnavailable(f"{repo}: the Hub cannot be reached, and no copy is cached") from None
    except HubUnavailable:  # the library turns to its cache for an outage, but not for a limit
        with suppress(errors.RevisionResolutionError):
            return HfApi().resolve_revision(repo, local_files_only=True, **asked).resolved
        raise


def upload(repo: str, kind: str, files: dict[str, Path | bytes], create: bool = True) -> str:
    """Create the repo if need be, and commit the files. Unchanged files make no commit."""
    from huggingface_hub import CommitOperationAdd

    additions = [CommitOperationAdd(name, content) for name, content in files.items()]
    with asking_hub(repo) as api:
        if create:
            api.create_repo(repo, repo_type=kind, exist_ok=True)
        return api.create_commit(
            repo, additions, repo_type=kind, commit_message="Upload from woodseg"
        ).oid


@cache
def _prepare_client() -> None:
    from huggingface_hub import constants, set_client_factory

    # The client reads the opt-out when it is imported, which may have been before woodseg was.
    if os.environ.get("HF_HUB_DISABLE_TELEMETRY") == "1":
        constants.HF_HUB_DISABLE_TELEMETRY = True
    set_client_factory(_client)


def _client() -> "httpx2.Client":
    """The library's own client would wait for ever on most calls, commits among them."""
    from huggingface_hub.utils._http import default_client_factory

    def bound_waiting(request: "httpx2.Request") -> None:
        limits_s = request.extensions["timeout"]
        request.extensions["timeout"] = {k: s or LONGEST_SILENCE_S for k, s in limits_s.items()}

    client = default_client_factory()
    client.event_hooks["request"].append(bound_waiting)
    return client


def _explained(name: str, error: BaseException, token: Token) -> HubError:
    import httpx2
    from huggingface_hub import errors

    if isinstance(error, httpx2.TransportError | errors.OfflineModeIsEnabled):
        return HubUnavailable(f"{name}: the Hub cannot be reached")
    if not isinstance(error, errors.HfHubHTTPError):
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        cause = re.sub(r"https?://\S+", "the Hub", cause)[:160]  # an address may be signed
        return HubUnavailable(f"{name}: the transfer failed ({cause}); try again")
    status = error.response.status_code
    said = f" ({error.server_message.strip()[:200]})" if error.server_message else ""
    if status == 429:
        wait_s = _reset_s(error.response)
        _limited_until[token] = time.monotonic() + wait_s
        return _limited(name, wait_s)
    if status == 402:
        return HubUnavailable(f"{name}: this needs a paid plan, or a quota is used up{said}")
    if status in (408, 409, 412) or status >= 500:
        return HubUnavailable(f"{name}: the Hub answered {status}; try again")
    if isinstance(error, errors.GatedRepoError):
        remedy = "accept its terms on its page, and sign in with `hf auth login`"
        return HubRefused(f"{name} is gated: {'it must be open' if token is False else remedy}")
    if isinstance(error, errors.RepositoryNotFoundError):
        return HubRefused(f"{name} is not on the Hub, or it is private")
    if isinstance(error, errors.RevisionNotFoundError):
        return HubRefused(f"{name}: the Hub has no such revision")
    if status == 401 and token is not False:
        return HubRefused(f"{name}: the token is missing or invalid; sign in with `hf auth login`")
    if status in (401, 403):
        return HubRefused(f"{name}: the Hub gives no permission for this{said}")
    return HubRefused(f"{name}: the Hub answered {status}{said}")


def _reset_s(response: "httpx2.Response") -> int:
    in_window = re.search(r"r=0;\s*t=(\d+)", response.headers.get("RateLimit", ""))
    told = in_window[1] if in_window else response.headers.get("Retry-After", "")
    return int(told) if told.isdecimal() else USUAL_LIMIT_WAIT_S


def _limited(name: str, wait_s: float) -> HubUnavailable:
    return HubUnavailable(
        f"{name}: the Hub's rate limit is reached; try again in {max(wait_s, 1):.0f} s", wait_s
    )
