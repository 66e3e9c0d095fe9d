"""Joining regions that are too small or too thin to chart to their neighbours, toward ice."""

from __future__ import annotations

import heapq
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

_RIBBON_CONTACT = 0.35  # A thin region with less of its outline against ice is a belt or a tongue.
_COST_OF_LESS_ICE = 3  # times that of more


@dataclass
class Region:
    area: float
    perimeter: float
    shares: np.ndarray  # of water, then of each kind of ice
    has_ice: bool
    may_go: bool = True
    borders: Counter[int] = field(default_factory=Counter)  # lengths, by neighbour

    @property
    def width(self) -> float:
        return 2 * self.area / self.perimeter

    def cost_of_joining(self, other: Region) -> float:
        """How wrongly the other's shares describe this region."""
        less_ice = max(other.shares[0] - self.shares[0], 0)
        return float(np.abs(self.shares - other.shares).sum() + _COST_OF_LESS_ICE * less_ice)


def absorb_scraps(regions: list[Region], least_area: float, least_width: float) -> np.ndarray:
    """Give the index of the region that each ends up in, and grow those regions in place.

    The smallest go first, each to the neighbour that is most like it. Ice never joins water.
    """
    owner = np.arange(len(regions))
    waiting = [(region.area, index) for index, region in enumerate(regions) if region.may_go]
    heapq.heapify(waiting)
    while waiting:
        area, index = heapq.heappop(waiting)
        scrap = regions[index]
        if owner[index] != index or area != scrap.area:
            continue
        hosts = [n for n in scrap.borders if regions[n].has_ice or not scrap.has_ice]
        contact = sum(scrap.borders[n] for n in hosts) / scrap.perimeter
        is_ribbon = scrap.width < least_width and contact > _RIBBON_CONTACT
        if hosts and (area < least_area or is_ribbon):
            host = min(hosts, key=lambda n: scrap.cost_of_joining(regions[n]))
            _join(regions, index, host)
            owner[owner == index] = host
            if regions[host].may_go:
                heapq.heappush(waiting, (regions[host].area, host))
    return owner


def _join(regions: list[Region], index: int, into: int) -> None:
    scrap, host = regions[index], regions[into]
    host.shares = np.average([host.shares, scrap.shares], 0, [host.area, scrap.area])
    host.perimeter += scrap.perimeter - 2 * scrap.borders[into]
    host.area += scrap.area
    for neighbour, length in scrap.borders.items():
        del regions[neighbour].borders[index]
        if neighbour != into:
            host.borders[neighbour] += length
            regions[neighbour].borders[into] += length
