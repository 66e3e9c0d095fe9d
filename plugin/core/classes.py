"""The classes of a map, and the limits on them."""

NO_DATA = 255
MAX_CLASSES = 64
MAX_BANDS = 512

ICE_AND_WATER = ("water", "ice")
STAGES = (
    "water",
    "new ice",
    "young ice",
    "thin first-year ice",
    "thick first-year ice",
    "old ice",
)
