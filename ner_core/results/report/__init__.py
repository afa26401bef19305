"""One HTML page for a track, which needs no other file and no network."""
