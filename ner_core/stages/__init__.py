"""A track's config and the one list of its stages: the only place that knows both the store and the work."""
