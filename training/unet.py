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
Network = Callable[[Floats], Floats]  # from tiles of inputs to tiles of answers

_BATCH = 16
_REMEMBERED = 0.3  # of the examples so far
_FIRST_EXAMPLES = 300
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


def _batch(examples: list[list[Tensor]], random: np.random.Generator) -> list[Tensor]:
    """Some of the examples: half of them mirrored, and a few on their side or upside down."""
    drawn = [examples[i] for i in random.integers(len(examples), size=_BATCH)]
    drawn[::2] = [[planes.flip(1) for planes in each] for each in drawn[::2]]
    drawn[:6] = [[planes.rot90(1 + i // 2) for planes in each] for i, each in enumerate(drawn[:6])]
    return [torch.stack(planes).permute(0, 3, 1, 2) for planes in zip(*drawn, strict=True)]


def fit(
    network: UNet,
    examples_from: Callable[[Network], Iterator[Example]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    path: Path,
    *,
    steps: int,
    uses: float,
    rate: float = 0.02,
    precision: torch.dtype = torch.float32,
) -> None:
    """Fit on examples that the network's own answers lead to, each seen about `uses` times.

    The optimiser is Muon, written out because PyTorch's takes no filters.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    network.to(memory_format=torch.channels_last)
    random, examples, losses = np.random.default_rng(0), [], []
    filters = [p for p in network.parameters() if p.ndim == 4 and len(p) > 1]
    others = torch.optim.Adam([p for p in network.parameters() if p.ndim == 1 or len(p) == 1])
    momenta = [torch.zeros_like(weights) for weights in filters]
    # One stream, so that a simulated session is played out however few examples a round takes.
    source = examples_from(lambda tiles: newest(tiles))
    for step in range(steps):
        if step % _STEPS_PER_ROUND == 0:
            newest = unet.UNet(network.arrays())
            count = round(_STEPS_PER_ROUND * _BATCH / uses) if step else _FIRST_EXAMPLES
            for inputs, wanted in islice(source, count):
                examples.append([torch.tensor(inputs, dtype=precision), torch.tensor(wanted)])
            del examples[: -round(_REMEMBERED * step * _BATCH / uses) - _FIRST_EXAMPLES]
        inputs, wanted = _batch(examples, random)
        with torch.autocast("cpu", enabled=precision == torch.bfloat16):
            answers = network(inputs)
        loss = loss_of(answers.float(), wanted)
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
