"""Reports: a SELECT from sql/reports over one run, narrowed as the user asks."""

OVERVIEW = "overview"
