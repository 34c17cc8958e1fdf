"""Engineers' problems whose true rules are known, and the score of the default learner on them."""
