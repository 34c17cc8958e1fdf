"""Read rosters as planners save them, and write them back in the same layout.

A sheet is read in steps: `axes` finds its runs of days, `dating` completes them, `blocks` gives each run the
cells that it governs, `tables` tells what each line of them is, and `entries` makes duties of the cells.
"""

from conacq.files.rosters.duties import Duties, read_duties
from conacq.files.rosters.reading import read_history, read_periods, with_data
from conacq.files.rosters.writing import write_filled, write_marked

__all__ = [
    "Duties",
    "read_duties",
    "read_history",
    "read_periods",
    "with_data",
    "write_filled",
    "write_marked",
]
