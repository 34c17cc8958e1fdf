"""Searches and proofs, by CP-SAT and by linear programming."""
