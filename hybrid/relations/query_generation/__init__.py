"""Ways to make a query, and to choose among candidate queries."""
