"""Readers and writers of the files that users bring: labels, texts, documents and dictionaries."""
