"""Gene frequencies, their ranking, and panels."""
