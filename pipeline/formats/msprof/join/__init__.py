"""The normalize stage: host and device records joined into named, timed rows."""
