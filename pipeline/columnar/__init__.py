"""Array tools that know nothing of captures: sort keys, intervals and spooled rows."""
