"""Rows as files and as text for people. Whatever users named stays text in every form."""
