"""`evertag serve`: a model behind HTTP."""
