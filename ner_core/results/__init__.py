"""What people read: the tables of mentions, counts and objects, and the report."""
