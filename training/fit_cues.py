"""Fit the filters of core/merging/cues.py: python -m training.fit_cues SHARED_FOLDER"""

import sys
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from segmenter.core.merging.cues import CHANNELS, DESCRIPTOR_SIZE, DILATIONS, WEIGHTS_FILE
from segmenter.core.merging.reduced import cell_planes
from training.photographs import Photograph, read, varied

STEPS, BATCH, SIDE, PAIRS = 9000, 4, 128, 3000


class Layer(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.filters = nn.Conv2d(CHANNELS, CHANNELS, 3, 1, dilation, dilation, CHANNELS, False)
        self.norm = nn.BatchNorm2d(CHANNELS, momentum=0.02)
        self.mix = nn.Conv2d(CHANNELS, CHANNELS, 1, bias=False)
        self.keep = nn.Parameter(torch.full((CHANNELS, 1, 1), 0.9))

    def forward(self, planes: Tensor) -> Tensor:
        return torch.addcmul(self.mix(self.norm(self.filters(planes)).relu_()), self.keep, planes)

    def table(self) -> Tensor:
        """One row a channel: nine taps, their bias, the share kept, and the mixing weights."""
        gain = self.norm.weight / (self.norm.running_var + self.norm.eps).sqrt()
        bias = self.norm.bias - self.norm.running_mean * gain
        taps = self.filters.weight.flatten(1) * gain[:, None]
        return torch.hstack([taps, bias[:, None], self.keep.flatten(1), self.mix.weight.flatten(1)])


def example(photograph: Photograph, random: np.random.Generator) -> list[Tensor]:
    """A crop's planes; how often people drew a line through each cell, and parted pairs of them."""
    rgb, humans = varied(photograph, random)
    planes, _ = cell_planes(rgb)
    # Crops reach the frame often, since the filters see where it is.
    top, left = (
        np.clip(random.integers(-16, side - SIDE + 16), 0, side - SIDE) for side in planes.shape[1:]
    )
    planes = planes[:, top : top + SIDE, left : left + SIDE]
    humans = humans[:, 2 * top : 2 * (top + SIDE), 2 * left : 2 * (left + SIDE)]
    framed = np.pad(humans, ((0, 0), (1, 1), (1, 1)), "edge")
    centres = humans[:, ::2, ::2]
    lines = np.zeros(centres.shape, bool)
    for y, x in ((0, 1), (1, 0), (2, 3), (3, 2), (0, 2), (2, 0), (1, 3), (3, 1)):
        lines |= framed[:, y : y + 2 * SIDE : 2, x : x + 2 * SIDE : 2] != centres
    one = random.integers(0, SIDE, (2, PAIRS))
    steps = random.normal(size=(2, PAIRS)) * np.exp(random.uniform(1.5, 4, PAIRS))
    other = np.clip(one + steps, 0, SIDE - 1).astype(int)
    parted = (centres[:, one[0], one[1]] != centres[:, other[0], other[1]]).mean(0)
    apart = np.log1p(np.hypot(*(one - other)))
    floats = [np.vstack([planes, planes]), lines.mean(0), parted, apart]
    cells = [torch.from_numpy(y * SIDE + x) for y, x in (one, other)]
    return [torch.tensor(array, dtype=torch.float32) for array in floats] + cells


def main(shared: Path) -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    random, photographs = np.random.default_rng(0), read(shared)
    network = nn.Sequential(*map(Layer, DILATIONS)).to(memory_format=torch.channels_last)
    link = nn.Parameter(torch.tensor([-3.0, 0.5]))
    optimiser = torch.optim.AdamW([*network.parameters(), link], weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.02, STEPS, pct_start=0.1)
    losses = []
    for step in range(1, STEPS + 1):
        examples = [example(photographs[i], random) for i in random.choice(len(photographs), BATCH)]
        planes, lines, parted, apart, *cells = map(torch.stack, zip(*examples, strict=True))
        out = network(planes.contiguous(memory_format=torch.channels_last))
        looks = out[:, 1 : 1 + DESCRIPTOR_SIZE].flatten(2)
        one, other = (looks.gather(2, at[:, None].expand(-1, DESCRIPTOR_SIZE, -1)) for at in cells)
        unlike = ((one - other).square().sum(1) + 0.01).sqrt()
        line_loss = cross_entropy(out[:, 0], lines, pos_weight=torch.tensor(3.0))
        pair_loss = cross_entropy(unlike + link[0] + link[1] * (apart - 3), parted)
        optimiser.zero_grad()
        (line_loss + 0.6 * pair_loss).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 0.5)
        optimiser.step()
        schedule.step()
        losses.append((line_loss.item(), pair_loss.item()))
        if step % 250 == 0:
            print(step, np.mean(losses[-250:], axis=0), flush=True)
            tables = torch.stack([layer.table() for layer in network])
            np.save(WEIGHTS_FILE, tables.detach().numpy().astype(np.float16))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
