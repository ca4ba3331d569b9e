"""Raw msprof directories."""
