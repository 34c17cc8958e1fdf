"""Pages about models. The markup is in `templates`, and the modules give it data and geometry."""
