"""Decoders of the files in host/data, each beside its record layout. Times stay in ticks."""
