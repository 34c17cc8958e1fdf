"""The interview, its evidence and its result."""
