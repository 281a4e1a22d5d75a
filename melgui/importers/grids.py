"""Plate and array maps: grids whose cells are known by their place."""

import numpy as np

from melgui.errors import InputError
from melgui.importers.sheets import read_sheets
from melgui.importers.text import identifier
from melgui.progress import Progress
from melgui.records.batch import Source
from melgui.records.places import grid_place
from melgui.records.problems import column_letters

MAPS = {
    "plate-samples": "a plate map of samples",
    "plate-targets": "a plate map of targets",
    "tma-map": "a TMA map of cases",
}
MOST_PLACES = 100_000


def read_grid(source: Source, progress: Progress) -> list[list[str]]:
    """Its first cell is A1. Any row letters and column numbers are taken off."""
    cells = read_sheets(source, progress)[0].cells
    if cells.size > MOST_PLACES:
        raise InputError(
            f"{source.name} is too large to be a map. It should be a grid with a cell for each well or core."
        )
    rows = [[cell.strip() for cell in row] for row in cells.tolist()]
    for top, row in enumerate(rows[:-1]):
        left = next((index for index in range(1, len(row)) if row[index : index + 2] == ["1", "2"]), None)
        if left is not None and rows[top + 1][left - 1].upper() == "A":
            below = rows[top + 1 :]
            height = next(
                (index for index, each in enumerate(below) if each[left - 1].upper() != column_letters(index)),
                len(below),
            )
            return [each[left:] for each in below[:height]]
    return rows


def names_at(grid: list[list[str]], positions: np.ndarray) -> list[str | None]:
    """What the map says of each position, such as B7 or B-7."""

    def name(position: object) -> str | None:
        place = grid_place(position) if isinstance(position, str) else None
        inside = place is not None and place[0] < len(grid) and place[1] < len(grid[place[0]])
        return identifier(grid[place[0]][place[1]]) if place and inside else None

    return [name(position) for position in positions]
