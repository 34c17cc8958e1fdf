"""The formula tree, and its parser, printer, grounding and evaluator."""
