"""Sample sheets: loading them, finding their ids, and joining them to a matrix."""
