"""Progress and remarks. They go to the `pipeline` logger, which the command prints on stderr."""

import logging

log = logging.getLogger("pipeline")
