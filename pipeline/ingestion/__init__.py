"""Ingest: discover captures, decide what is new, and take each through decode, derive and commit."""
