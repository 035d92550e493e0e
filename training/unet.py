"""The U-Net that `segmenter.core.unet` runs, and the loop that fits one."""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate

from segmenter.arrays import Floats
from segmenter.core import unet

Example = tuple[Floats, Floats]  # (side, side, channels) of inputs, and of what the loss needs

_BATCH = 16
_REMEMBERED = 1500  # examples
_STEPS_PER_ROUND = 10  # after which the examples are made with the newest weights


class UNet(nn.Module):
    def __init__(self, inputs: int, widths: tuple[int, ...]) -> None:
        super().__init__()
        self.first = nn.Conv2d(inputs, widths[0], 1)
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2) for a, b in pairwise(widths))
        self.encode = nn.ModuleList(nn.Conv2d(b, b, 3, padding=1) for b in widths[1:])
        self.decode = nn.ModuleList(nn.Conv2d(b, b, 3, padding=1) for b in widths[1:])
        self.up = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(widths))
        self.head = nn.Conv2d(widths[0], 8, 3, padding=1)
        self.last = nn.Conv2d(8, 1, 1)
        with torch.no_grad():
            # Layers that start by passing their input on learn as quickly as residual ones.
            for layer in (*self.encode, *self.decode):
                layer.weight += nn.init.dirac_(torch.empty_like(layer.weight))
            self.head.bias += 0.3

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.first(planes).relu_()]
        for down, encode in zip(self.down, self.encode, strict=True):
            levels.append(encode(down(levels[-1]).relu_()).relu_())
        for decode, up in zip(self.decode[::-1], self.up[::-1], strict=True):
            coarse = up(decode(levels.pop()).relu_())
            levels[-1] = interpolate(coarse, scale_factor=2).add_(levels[-1]).relu_()
        return self.last(self.head(levels[0]).relu_())[:, 0]

    def arrays(self) -> dict[str, Floats]:
        return {name: value.numpy() for name, value in self.state_dict().items()}


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton–Schulz steps, with the coefficients of Jordan's Muon optimiser."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix


def _batch(examples: list[Example], random: np.random.Generator) -> list[Tensor]:
    """Some of the examples, half of them mirrored."""
    drawn = [examples[i] for i in random.integers(len(examples), size=_BATCH)]
    drawn[::2] = [(inputs[:, ::-1], wanted[:, ::-1]) for inputs, wanted in drawn[::2]]
    stacks = (np.stack(arrays) for arrays in zip(*drawn, strict=True))
    return [torch.from_numpy(stack).permute(0, 3, 1, 2) for stack in stacks]


def fit(
    network: UNet,
    examples_from: Callable[[unet.UNet], Iterator[Example]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    path: Path,
    *,
    steps: int,
    uses: float,
    rate: float = 0.02,
) -> None:
    """Fit on examples that the network's own answers lead to, each seen about `uses` times.

    PyTorch's Muon takes no filters and needs bfloat16, which is slow on most processors.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network.to(memory_format=torch.channels_last)
    random, examples, losses = np.random.default_rng(0), [], []
    filters = [p for p in network.parameters() if p.ndim == 4 and len(p) > 1]
    others = torch.optim.Adam([p for p in network.parameters() if p.ndim == 1 or len(p) == 1])
    momenta = [torch.zeros_like(weights) for weights in filters]
    for step in range(steps):
        if step % _STEPS_PER_ROUND == 0:
            count = round(_STEPS_PER_ROUND * _BATCH / uses) if step else _REMEMBERED // 5
            examples += islice(examples_from(unet.UNet(network.arrays())), count)
            del examples[:-_REMEMBERED]
        inputs, wanted = _batch(examples, random)
        loss = loss_of(network(inputs), wanted)
        network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        pace = rate * min((step + 1) / 30, 1.02 - step / steps)
        others.param_groups[0]["lr"] = pace / 4
        others.step()
        with torch.no_grad():
            for weights, momentum in zip(filters, momenta, strict=True):
                ahead = weights.grad.lerp(momentum.lerp_(weights.grad, 0.08), 0.92)
                weights *= 1 - 0.02 * pace
                weights -= pace * _orthogonalised(ahead.flatten(1)).view(weights.shape)
        losses.append(loss.item())
        if (step + 1) % 200 == 0 or step + 1 == steps:
            print(f"step {step + 1}: loss {np.mean(losses[-200:]):.4f}", flush=True)
            np.savez(path, **{name: a.astype(np.float16) for name, a in network.arrays().items()})
