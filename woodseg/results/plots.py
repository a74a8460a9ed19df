"""A result's plots, for the app and the report."""

import numpy as np
from matplotlib.figure import FigureBase

from woodseg.cells.by_year import profiles, tracheidograms
from woodseg.cells.state import CellState
from woodseg.rings.state import RingState
from woodseg.state import State
from woodseg.tissues import TISSUES


def plot(figure: FigureBase, result: State) -> None:
    if isinstance(result, RingState):
        _plot_widths(figure, result)
    elif isinstance(result, CellState):
        halves = figure.add_gridspec(1, 2)
        _plot_diameters(figure.add_subfigure(halves[0]), result)
        _plot_profile(figure.add_subfigure(halves[1]), result)


def _plot_widths(figure: FigureBase, rings: RingState) -> None:
    axes, table, unit = figure.add_subplot(), rings.table, rings.unit
    when = "year" if "year" in table else "ring"
    axes.plot(table[when], table[f"width_{unit}"], ".-", label="ring")
    axes.plot(table[when], table[f"latewood_{unit}"], color="saddlebrown", lw=1, label="latewood")
    doubtful = table[table["doubtful"]]
    axes.plot(doubtful[when], doubtful[f"width_{unit}"], "o", color="deeppink", label="doubtful")
    axes.set(xlabel=when, ylabel=f"width ({unit})", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))


def _plot_profile(figure: FigureBase, cells: CellState) -> None:
    """A conifer's tracheidograms, or else the vessels through the season, for each whole ring."""
    conifer = cells.porosity == "non-porous"
    table = tracheidograms(cells) if conifer else profiles(cells)
    axes, along = figure.add_subplot(), "RANK" if conifer else "RRADDISTR"
    for number, (ring, rows) in enumerate(table.groupby("RING")):
        name = str(ring if cells.last_year is None else rows["YEAR"].iloc[0])
        axes.plot(rows[along], rows["DRAD"], ".-", color=f"C{number}", lw=1, label=name)
        axes.plot(rows[along], rows["CWTTAN"], ":", color=f"C{number}", lw=1)
    axes.set(xlabel="cell in its file" if conifer else "% across the ring", ylim=(0, None))
    axes.set(ylabel=f"radial lumen; dotted, wall ({cells.unit})")
    axes.spines[["top", "right"]].set_visible(False)
    if table.empty:
        axes.text(0.5, 0.5, "no whole ring", ha="center", transform=axes.transAxes)
    elif table["RING"].nunique() <= 10:
        axes.legend(frameon=False, fontsize="small", ncols=2)


def _plot_diameters(figure: FigureBase, cells: CellState) -> None:
    whole = cells.table[~cells.table["CUT"]]
    colours = {tissue.name: np.divide(tissue.colour, 255) for tissue in reversed(TISSUES)}
    kinds = [kind for kind in colours if (whole["CLASS"] == kind).any()]
    for number, kind in enumerate(kinds, 1):
        axes = figure.add_subplot(1, len(kinds), number)
        counts, edges = np.histogram(whole["D"][whole["CLASS"] == kind], 25)
        axes.stairs(counts, edges, fill=True, color=colours[kind])
        axes.set(xlabel=f"lumen diameter ({cells.unit})", ylabel=f"{kind}s")
        axes.locator_params(axis="y", integer=True)
        axes.spines[["top", "right"]].set_visible(False)
