"""Learn one model from the examples of several instances, which differ in size or data."""
