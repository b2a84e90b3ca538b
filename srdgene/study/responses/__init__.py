"""Outcomes that have an order: numbers, grades and survival times."""
