"""Array tools that know nothing of captures: frames, sort keys, intervals and spooled rows."""
