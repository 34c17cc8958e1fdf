"""Rules, their formulas and sentences, and the problems that state them."""
