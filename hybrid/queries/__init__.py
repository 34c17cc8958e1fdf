"""Generating and scoring the questions that challenge, audit and prove a hypothesis."""
