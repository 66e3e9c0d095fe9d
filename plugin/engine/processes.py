"""The processes that train one network together. Usually there is only one."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
from torch import Tensor, distributed, nn

Item = TypeVar("Item")


@dataclass(frozen=True)
class Processes:
    """All of them must call each method, in the same order."""

    rank: int = 0
    count: int = 1

    def own(self, items: Sequence[Item]) -> Sequence[Item]:
        """Take this process's share of some work."""
        return items[self.rank :: self.count]

    def parallel(self, network: nn.Module) -> nn.Module:
        """Wrap a network so that its gradients are averaged over the processes."""
        if self.count == 1:
            return network
        # Batch statistics are not worth a message in every step. See `follow_first`.
        return nn.parallel.DistributedDataParallel(
            network, broadcast_buffers=False, gradient_as_bucket_view=True
        )

    def sum_(self, array: Tensor) -> Tensor:
        if self.count > 1:
            distributed.all_reduce(array)
        return array

    @torch.no_grad()
    def follow_first(self, state: Sequence[Tensor], facts: dict[str, Any]) -> dict[str, Any]:
        """Overwrite `state` with the first process's, and return that one's `facts`."""
        if self.count == 1:
            return facts
        text = torch.tensor(list(json.dumps(facts).encode()), device=state[0].device)
        length = text.new_tensor([len(text)])
        for array in (*state, length):
            sent = array.contiguous()
            distributed.broadcast(sent, 0)
            array.copy_(sent)
        distributed.broadcast(text.resize_(int(length)), 0)
        return json.loads(bytes(text.tolist()))
