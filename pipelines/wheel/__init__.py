"""`evertag package`: a model as a wheel that needs no evertag."""
