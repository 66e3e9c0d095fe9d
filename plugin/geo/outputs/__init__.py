"""What is made of a finished map: draft charts and accuracy figures."""
