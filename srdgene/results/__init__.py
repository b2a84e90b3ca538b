"""What a run stores: tables, the summary, and the view that scanpy reads."""
