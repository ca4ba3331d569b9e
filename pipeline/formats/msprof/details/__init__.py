"""The other records about single ops and tasks: fusions, copies, memory, AI CPU and L2 cache."""
