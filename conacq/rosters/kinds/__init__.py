"""The kinds of roster rule. All that is particular to a kind is in its module, which is registered here."""

from conacq.rosters.kinds.bans import Ban, OneShift
from conacq.rosters.kinds.cover import Cover
from conacq.rosters.kinds.rest import Rest
from conacq.rosters.kinds.runs import Run
from conacq.rosters.kinds.successions import Succession
from conacq.rosters.kinds.totals import Hours, Total
from conacq.rosters.kinds.weekends import Weekends

AnyRule = Ban | Cover | Hours | OneShift | Rest | Run | Succession | Total | Weekends

__all__ = ["AnyRule", "Ban", "Cover", "Hours", "OneShift", "Rest", "Run", "Succession", "Total", "Weekends"]
