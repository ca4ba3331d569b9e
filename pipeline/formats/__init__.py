"""One package per input format. Each turns files into a `Decoded` capture."""
