"""Saved models of a number or of survival, and their test on new samples."""
