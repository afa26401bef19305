"""A track's stages as plain functions. The Dagster assets and `evertag train` both call them."""
