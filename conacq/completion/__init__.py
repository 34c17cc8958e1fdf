"""Use a model's rules on an assignment: find its faults, fill it in, repair it, or say what clashes."""
