"""Formats that fix their own layout."""
