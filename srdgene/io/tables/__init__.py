"""Delimited text, workbooks and data frames, whose layout has to be worked out."""
