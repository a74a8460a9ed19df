"""What the commands share."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable

AddCommand = Callable[..., ArgumentParser]
MODEL_HELP = "a bundled name, a folder, or owner/repo[@revision]"


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)
