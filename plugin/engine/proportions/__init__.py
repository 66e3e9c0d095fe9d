"""Bags of pixels, and labels that fit their shares."""
