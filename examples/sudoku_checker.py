"""An oracle for 9×9 Sudoku: it reads one JSON assignment a line, and prints yes or no.

It judges the filled cells alone, so it can be used with --partial. The grid may have any name.
"""

import json
import sys

ROWS = [[(row, column) for column in range(9)] for row in range(9)]
COLUMNS = [[(row, column) for row in range(9)] for column in range(9)]
BOXES = [[(top + k // 3, left + k % 3) for k in range(9)] for top in (0, 3, 6) for left in (0, 3, 6)]


def is_valid(grid):
    for unit in ROWS + COLUMNS + BOXES:
        filled = [grid[row][column] for row, column in unit if grid[row][column] is not None]
        if len(set(filled)) < len(filled):
            return False
    return True


if __name__ == "__main__":
    for line in sys.stdin:
        (grid,) = json.loads(line).values()
        print("yes" if is_valid(grid) else "no", flush=True)
