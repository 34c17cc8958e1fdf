"""The browser app and the report. The markup is in `templates`, and the modules give it data and geometry."""
