"""The linear baselines that the Alter-CNN paper compares with, on hand-crafted features."""
