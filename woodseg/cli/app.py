"""`woodseg app`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from woodseg.cli.options import AddCommand


def add_commands(add: AddCommand) -> None:
    add_app_options(add("app", help="open the app in a browser")).set_defaults(run=_app)


def add_app_options(parser: ArgumentParser) -> ArgumentParser:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="a project to work on, or images to measure into FOLDER/results",
    )
    parser.add_argument("--out", type=Path, metavar="DIR", help="for the results of its images")
    parser.add_argument("--cells", action="store_true", help="its images are micrographs")
    parser.add_argument("--host", help="the address to listen on; by default only this machine")
    parser.add_argument("--port", type=int)
    parser.add_argument(
        "--share", action="store_true", help="also serve at a public gradio.live link"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    return parser


def _app(options: Namespace) -> None:
    from woodseg.ui.app import serve

    serve(options)
