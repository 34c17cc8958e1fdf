"""Read rosters as planners save them, and write them back in the same layout.

A sheet is read in steps, which `finding` runs: `axes` finds its runs of days, `blocks` gives each run the
cells that it governs, `dating` completes the days, `tables` heads the lines, `lines` keeps those with duties,
`slots` gives each cell its day and its person or duty, and `entries` splits its text.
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
