"""Horn rules derived from truth tables, and their closure. Private to the conacq distribution."""

from redundancy.derive import local_rules, path_rules
from redundancy.horn import Horn, LocalRules, PathRules

__all__ = ["Horn", "LocalRules", "PathRules", "local_rules", "path_rules"]
