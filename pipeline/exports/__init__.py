"""`pipeline export`: the store in the files of other tools."""
