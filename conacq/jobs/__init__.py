"""Use a model on the files of a user. Every front end makes these calls, and only shows what they give."""
