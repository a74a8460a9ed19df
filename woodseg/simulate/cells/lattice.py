"""Cells as the regions round jittered points of a grid."""

from dataclasses import dataclass

import torch
from torch import Tensor

from woodseg.simulate.dice import Dice, slope

# Properties of grid sites repeat after this many columns and rows.
PERIOD = 64


@dataclass(frozen=True)
class Cells:
    """Fields of shape (batch, 1, y, x) that describe the cell at each pixel."""

    column: Tensor
    row: Tensor
    depth_px: Tensor  # from the middle of the nearest wall

    @property
    def site(self) -> Tensor:
        return site_index(self.column, self.row)


def site_index(column: Tensor, row: Tensor) -> Tensor:
    return (row.long() & (PERIOD - 1)) * PERIOD + (column.long() & (PERIOD - 1))


def per_site(table: Tensor, site: Tensor) -> Tensor:
    """Read a table with one value per site, for an index of any shape."""
    return table.flatten(1).gather(1, site.flatten(1)).view(site.shape)


def random_per_site(dice: Dice, site: Tensor) -> Tensor:
    """A uniform number from 0 to 1 that is the same all over each cell."""
    return per_site(dice.uniform(0, 1, (PERIOD, PERIOD)), site % PERIOD**2)


def mean_by_cell(cell_id: Tensor, field: Tensor) -> Tensor:
    """The field's mean over each cell, at every pixel of it."""
    index = cell_id.flatten(1)
    means = field.new_zeros(len(field), int(index.max()) + 1)
    means.scatter_reduce_(1, index, field.flatten(1), "mean", include_self=False)
    return means.gather(1, index).view(field.shape)


def neighbourhood(across: Tensor, along: Tensor) -> tuple[Tensor, Tensor]:
    """Columns and rows of the nine sites round each position, on axis 1."""
    offsets = torch.arange(9, device=across.device).view(1, 9, 1, 1)
    return across.floor() + (offsets % 3 - 1), along.floor() + (offsets // 3 - 1)


def rounded_minimum(distances: Tensor, radius: Tensor) -> Tensor:
    """The least along axis 1, with corners rounded off."""
    least = distances.amin(1, keepdim=True)
    closeness = ((least - distances) / radius).clamp(min=-20).exp().sum(1, keepdim=True)
    return least - radius * closeness.log()


def tessellate(
    dice: Dice, across: Tensor, along: Tensor, disorder: Tensor, rounding_px: Tensor
) -> Cells:
    """Voronoi cells in coordinates that count cells across and along the radial files.

    With `disorder` near 0 the cells are bricks in straight files; near 1, irregular polygons.
    """
    table = (1, PERIOD, PERIOD)
    stagger = dice.uniform(-0.45, 0.45, (1, 1, PERIOD)) * dice.uniform(0.3, 1)
    shift_across = dice.uniform(-0.42, 0.42, table) * disorder
    shift_along = (stagger + dice.uniform(-0.4, 0.4, table) * (0.25 + 0.7 * disorder)).clamp(
        -0.6, 0.6
    )
    columns, rows = neighbourhood(across, along)
    sites = site_index(columns, rows)
    to_across = columns + 0.5 + per_site(shift_across, sites) - across
    to_along = rows + 0.5 + per_site(shift_along, sites) - along
    straightness = 1 + dice.uniform(0, 3) * (1 - disorder).square()
    # Some cells are cut near their tapering ends, and yield to their neighbours.
    taper = dice.uniform(0, 1, table) ** 3 * dice.uniform(0.05, 0.55)
    squared = straightness * to_across.square() + to_along.square() + per_site(taper, sites)
    least, nearest = squared.min(1, keepdim=True)

    # Each wall is where two squared distances agree; their gradient turns that into pixels.
    normal_across = straightness * (to_across - to_across.gather(1, nearest))
    normal_along = to_along - to_along.gather(1, nearest)
    (across_x, across_y, _), (along_x, along_y, _) = slope(across), slope(along)
    normal_x = normal_across * across_x + normal_along * along_x
    normal_y = normal_across * across_y + normal_along * along_y
    walls_px = (squared - least + 1e-6) / (
        2 * (normal_x.square() + normal_y.square()).sqrt() + 1e-9
    )
    depth_px = rounded_minimum(walls_px, rounding_px)
    return Cells(columns.gather(1, nearest), rows.gather(1, nearest), depth_px)
