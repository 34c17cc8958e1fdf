"""The query generator for a language of relations on a few cells."""
