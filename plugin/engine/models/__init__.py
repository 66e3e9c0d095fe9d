"""The networks and SVMs, and the file that holds one."""
