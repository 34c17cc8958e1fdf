"""A typed grammar of rules over a problem's own variables, axes and data, searched the cheapest first."""
