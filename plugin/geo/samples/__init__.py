"""What models learn from: bags and labels, and the pixels under them."""
