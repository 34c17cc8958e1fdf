"""Learn the rules of a team from its past rosters."""
