"""Reading, reprojecting, styling and writing layers."""
