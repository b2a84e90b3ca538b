"""What the values say of the design: donors under any name, duplicates, and picked genes."""
