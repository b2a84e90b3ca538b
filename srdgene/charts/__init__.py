"""What each figure shows, as plain data. `pl` draws it with matplotlib, and the report as SVG.

The report thus needs no matplotlib, which took longer than the fit of a small study.
"""
