"""The active-labelling dock. `session` holds the state; the widgets only show and change it."""
