"""What a model keeps of its training data, to judge new data by and to align them to."""
