"""Where a track keeps things: paths, whole files, versions, sharded tables, locks and the registry."""
