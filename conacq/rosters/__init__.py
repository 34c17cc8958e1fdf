"""Rosters: periods of people and days, the rules that they keep, and filling in the next one."""
