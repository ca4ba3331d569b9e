"""Finds the repeating pass in a device's ops, knowing no op names. docs/steps.md has the method.

`rhythms` gives the scales at which the `sequence` repeats, each with its `pauses`, and `choice`
takes one for the pass. `phase` finds where in its cycle a pass begins, `edges` cuts the sequence
there, and `objections` may still refuse the result. `bursts` covers programs that take turns.
"""
