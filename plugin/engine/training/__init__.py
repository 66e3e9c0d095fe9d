"""From bags to a model, by each method."""
