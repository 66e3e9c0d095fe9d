import numpy as np

from floewise.plugin.geo.raster.grid import Grid, Window
from floewise.plugin.geo.raster.rasterize import Rasterizer


def test_a_window_that_was_clipped_to_nothing_is_empty():
    grid = Grid.of_array(np.zeros((8, 8)))
    beyond = grid.clipped(Window(8, 0, 4, 4))
    assert Rasterizer(grid, [grid.outline()]).burn(beyond).shape == (4, 0)
