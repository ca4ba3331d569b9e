"""Runs over time: comparing two, judging one against its history, and the nightly job."""
