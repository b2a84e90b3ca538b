"""Studies or platforms in one matrix: finding them, and bringing them to one scale."""
