"""From a model to a map."""
