"""Everything beneath the Processing algorithms."""
