"""`pipeline run`: a nightly job, described by a TOML file."""
