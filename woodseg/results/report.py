"""A one-page PDF: the overlay, a plot, and where the figures came from."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from woodseg.cells.result import Cells
from woodseg.files import replacing
from woodseg.result import Result
from woodseg.results.overlay import fitting, overlay
from woodseg.rings.result import Rings

A4_INCHES = (8.27, 11.69)


def write_report(path: Path, result: Result) -> None:
    figure = Figure(A4_INCHES, layout="constrained")
    figure.get_layout_engine().set(rect=(0.05, 0.04, 0.9, 0.92))  # type: ignore[union-attr, call-arg]
    heading, picture, plot = figure.subplots(3, height_ratios=(1.3, 6.5, 2.5))
    facts = [result.headline, result.image.scale_note]
    facts += [f"Model {result.model}, woodseg {result.woodseg_version}, {len(result.edits)} edits."]
    if isinstance(result, Rings):
        _plot_widths(plot, result)
    elif isinstance(result, Cells) and len(result):
        _plot_diameters(plot, result)
        figures = result.summary[["VESSEL_DENSITY", "VESSEL_FRACTION", "DHW", "DHM", "KS", "RVGI"]]
        facts.append(
            "   ".join(f"{name} {value:.4g}" for name, value in figures.iloc[0].dropna().items())
        )
    heading.text(0, 1, result.image.name, size=16, weight="bold", va="top", parse_math=False)
    heading.text(0, 0.68, "\n".join(facts), size=9, va="top", linespacing=1.5, parse_math=False)
    picture.imshow(
        overlay(result, fitting(result.image.pixels.shape, 1400, 1400)), interpolation="none"
    )
    for axes in (heading, picture):
        axes.axis("off")
    plot.spines[["top", "right"]].set_visible(False)
    with replacing(path) as draft:
        figure.savefig(draft)


def _plot_widths(axes: Axes, rings: Rings) -> None:
    table, unit = rings.table, rings.unit
    when = "year" if "year" in table else "ring"
    axes.plot(table[when], table[f"width_{unit}"], ".-", label="ring")
    axes.plot(table[when], table[f"latewood_{unit}"], color="saddlebrown", lw=1, label="latewood")
    doubtful = table[table["doubtful"]]
    axes.plot(doubtful[when], doubtful[f"width_{unit}"], "o", color="deeppink", label="doubtful")
    axes.set(xlabel=when, ylabel=f"width ({unit})", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.legend(frameon=False, ncols=3, loc="lower right", bbox_to_anchor=(1, 1))


def _plot_diameters(axes: Axes, cells: Cells) -> None:
    bins = np.geomspace(cells.table["D"].min(), cells.table["D"].max() * 1.01, 50)
    for kind, colour in (("fibre", "mediumseagreen"), ("vessel", "orange")):
        diameters = cells.table["D"][(cells.table["CLASS"] == kind) & ~cells.table["CUT"]]
        axes.hist(diameters, list(bins), color=colour, alpha=0.8, label=kind)
    axes.set(xlabel=f"lumen diameter ({cells.unit})", ylabel="cells", xscale="log", yscale="symlog")
    axes.legend(frameon=False)
