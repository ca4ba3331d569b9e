"""Ingest: discover captures, decide what is new, then decode, derive and commit each."""
