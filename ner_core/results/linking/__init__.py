"""From the words of a mention to the entity that they name."""
