"""The results that users hold: a state that can also be saved."""

from pathlib import Path

from woodseg.cells.state import CellState
from woodseg.results.combined import write_combined
from woodseg.results.export import write_edits, write_folder
from woodseg.results.folders import project_of
from woodseg.rings.state import RingState
from woodseg.state import State


class Result(State):
    def save(self, folder: str | Path, report: bool = False) -> None:
        """Write the tables, masks, overlay and exports, and the files that reopen for editing.

        If the folder is in a project, the project's combined files follow.
        """
        write_folder(self, Path(folder), report)
        if root := project_of(Path(folder)):
            write_combined(root)

    def save_edits(self, folder: str | Path) -> None:
        """Keep the edits by replacing one small file. The exports wait for the next `save`.

        A folder that does not hold this result yet gets all its files.
        """
        write_edits(self, Path(folder))


class Rings(RingState, Result):
    """The rings of one image, in order from the pith. `table` has a row for each."""


class Cells(CellState, Result):
    """The cells of one micrograph. `table` has a row for each, and `ring_table` one a ring."""
