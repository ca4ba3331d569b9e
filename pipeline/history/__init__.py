"""Each run's verdict, from the runs before it. It needs only manifests, and keeps no state."""
