"""Read rosters as planners save them, and write them back in the same layout."""

from conacq.files.rosters.reading import read_history, read_periods, with_data
from conacq.files.rosters.writing import write_filled, write_marked

__all__ = ["read_history", "read_periods", "with_data", "write_filled", "write_marked"]
