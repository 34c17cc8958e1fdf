"""Problems that nobody picked: random mixtures of kinds, and problems with their axes and values changed."""
