"""The app with its leaderboard, and the entry point of the Space."""

import os
from argparse import ArgumentParser

if os.environ.get("SPACES_ZERO_GPU"):
    import spaces  # noqa: F401  (must come before torch)

from leaderboard.tab import leaderboard_tab
from woodseg.cli import run_command
from woodseg.cli.app import add_app_options
from woodseg.ui.app import serve

if __name__ == "__main__":
    parser = add_app_options(ArgumentParser("app.py"))
    parser.set_defaults(run=lambda options: serve(options, {"Leaderboard": leaderboard_tab}))
    raise SystemExit(run_command(parser, None))
