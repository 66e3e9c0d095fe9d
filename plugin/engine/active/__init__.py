"""Active labelling with one-against-all SVMs, after Ben Slimene Ben Amor et al."""
