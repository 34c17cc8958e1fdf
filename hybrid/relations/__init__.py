"""The learner for a language of relations on up to four cells."""
