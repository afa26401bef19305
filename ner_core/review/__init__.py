"""Which sentences to label next, and what becomes of the labels that come back."""
