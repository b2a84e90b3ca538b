"""Splits, penalty grids and tuning."""
