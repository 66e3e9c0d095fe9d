"""From an ice chart, in any service's dialect, to bounds on each class's share."""
