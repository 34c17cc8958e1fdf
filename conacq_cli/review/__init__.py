"""A person at the terminal reviews whole rules."""
