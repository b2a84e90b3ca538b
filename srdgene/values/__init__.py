"""From a matrix to normalised blocks. Nothing here looks at a label."""
