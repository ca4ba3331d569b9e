"""Hardware counters, from their records to one row per op and kind of core."""
