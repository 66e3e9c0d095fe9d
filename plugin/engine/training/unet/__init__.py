"""Alter-CNN with a U-Net, the default method."""
