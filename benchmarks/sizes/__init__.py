"""Learn from small instances, and compare the model with the true one on a larger instance."""
