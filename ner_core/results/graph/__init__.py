"""Objects, entities and documents with their relations, as files that graph databases import."""
