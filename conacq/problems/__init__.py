"""Variables, expressions over their cells, and the regular selections of cells."""
