"""Decoders of the files in device_N/data, each beside its record layout. Times stay in ticks."""
