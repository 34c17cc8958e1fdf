"""A set of proposed rules, and the assignments that keep or break it."""
