"""Thin Dagster assets and checks: each reads its inputs, calls `ner_core.track` and reports what came out."""
