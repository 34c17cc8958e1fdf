"""CONACQ: the bias, the clause base, and the version space over them."""
