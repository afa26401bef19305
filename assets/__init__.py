"""The one adapter from a stage of `ner_core.stages` to a Dagster asset."""
