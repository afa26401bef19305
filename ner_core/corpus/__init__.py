"""Records, units, the dictionary, and what differs from one language to another."""
