"""The commands for a model of rosters."""
