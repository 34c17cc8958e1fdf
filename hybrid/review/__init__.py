"""Ask a person about whole rules."""
