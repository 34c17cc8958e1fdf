"""Rosters: a period as a problem, and the forms of rule that planners have words for."""
