"""Reading any scene in a model's terms."""
