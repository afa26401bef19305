"""A row for each page that is about one object."""
