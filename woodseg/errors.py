"""The errors that woodseg raises for input it cannot use."""

from collections.abc import Iterator
from contextlib import contextmanager
from json import JSONDecodeError
from pathlib import Path


class WoodsegError(ValueError):
    """A file or a value cannot be used. The message is one line, written for the user."""


class InUse(WoodsegError):
    """Windows lets no file be replaced while a program such as Excel has it open."""


class HubError(WoodsegError):
    """The Hugging Face Hub did not do what was asked."""


class HubRefused(HubError):
    """A repo is missing, private, gated or closed to this token, until someone changes that."""


class HubUnavailable(HubError):
    """The request was sound, and may work if it is tried again after `wait_s`."""

    def __init__(self, message: str, wait_s: float = 0) -> None:
        super().__init__(message)
        self.wait_s = wait_s


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    """Name the file in whatever goes wrong while reading it."""
    try:
        yield
    except FileNotFoundError as error:
        inside = error.filename and Path(error.filename).name != path.name
        cause = f"it lacks {Path(error.filename).name}" if inside else error.strerror or error
        raise WoodsegError(f"{path.name}: {cause}") from None
    except OSError as error:
        raise WoodsegError(f"{path.name}: {error.strerror or error}") from None
    except UnicodeError:
        raise WoodsegError(f"{path.name}: the text is not UTF-8; save it as UTF-8") from None
    except JSONDecodeError as error:
        raise WoodsegError(f"{path.name}: not valid JSON ({error})") from None
    except KeyError as error:
        raise WoodsegError(f"{path.name}: {error} is missing") from None
    except (
        ValueError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
        SyntaxError,
        RecursionError,
    ) as error:
        message = str(error).removeprefix(f"{path.name}: ").partition("\n")[0]
        raise WoodsegError(f"{path.name}: {message}") from error
