"""Reports: single HTML files with matplotlib plots."""
