"""Score against speed."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from leaderboard.tables import Results

MOST_NAMED, LONGEST_NAME = 20, 40


def speed_plot(found: Results) -> np.ndarray | None:
    """Each row is a point marked with its rank. The legend names the best."""
    scored = [result for result in found if result["kind"] != "masks"]
    if not any(result.get("speed") for result in scored):
        return None
    figure = Figure((6.6, 5.2), dpi=130, layout="constrained")
    axes = figure.subplots()
    for rank, result in enumerate(scored, 1):
        speed, miou = result["speed"], result["scores"]["miou"]
        name = f"{rank}  {result['name'][:LONGEST_NAME]}" if rank <= MOST_NAMED else None
        [point] = axes.plot(speed, miou, "o", label=name)
        axes.vlines(speed, *result["intervals"]["miou"], color=point.get_color())
        axes.annotate(str(rank), (speed, miou), (6, 2), textcoords="offset points")
    axes.set(
        xscale="log", xlabel="speed, in times a slim U-Net's", ylabel="MIoU, with 95 % interval"
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    axes.margins(0.1)
    axes.grid(alpha=0.3)
    for text in figure.legend(
        loc="outside lower center", ncols=2, frameon=False, fontsize=8
    ).get_texts():
        text.set_parse_math(False)  # a name is text, whatever dollars it has
    (canvas := FigureCanvasAgg(figure)).draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]
