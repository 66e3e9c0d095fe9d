"""Opening, resampling and writing rasters, and where their pixels lie."""
