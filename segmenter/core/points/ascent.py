"""Climbing from any points to their modes.

Two shortcuts keep large data near linear time, and the error of each is a small share of the step
being taken. Climbers round their position to a lattice, and those that meet go on as one. And a
long step is measured on a sample of the points. Steps shorten towards a mode, so the last ones
draw on all the points. A climb depends on its start alone, never on the other climbers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from segmenter.arrays import Bools, Doubles, Ints, Longs
from segmenter.core.points.dense import BLOCK, Panels, climb_densely
from segmenter.core.points.nearest import nearest
from segmenter.core.points.places import Places
from segmenter.core.points.pooling import pool_points
from segmenter.core.points.tree import Tree, batch_size
from segmenter.core.points.windows import window_means
from segmenter.core.runtime.threads import ThreadPool

_LEAF_SAMPLE = 100  # a generous count of a sample's points from one leaf
_SURE = 50  # a sample's step counts if its length squared is this many times its variance
_LATTICE = 0.25  # the most that a cell's diagonal can be of the last step
# A few steps round as if the last had been long, or a crowd that creeps along a ridge never pools.
_GATHERINGS = (1, 2, 4, 8, 16, 32)
_FAINT = 0.1  # of the lightest point; a window of less weight has no point near its centre
_CLIMBING_VALUES = 1 << 19  # coordinates at once, which bounds the memory
_REMOTE = 1e4  # squared bandwidths; from here, only the nearest point has any Gaussian weight


class Ascent(NamedTuple):
    ends: Doubles  # where climbs ended
    densities: Doubles  # the weight in the window at each end
    owners: Ints  # the end of each start
    steps: int  # of the longest climb


class Basins(NamedTuple):
    """Balls around the main modes, in which a climb goes straight to the mode."""

    modes: Doubles
    densities: Doubles
    radii: Doubles
    tree: Tree  # of the modes


class _Step(NamedTuple):
    """One step of all the climbers that share a sample, after pooling."""

    places: Doubles
    lengths: Doubles
    densities: Doubles
    samples: Ints  # the sample that each goes on with


@dataclass(frozen=True)
class Density:
    """The density of a set of points, and the rules for climbing it."""

    points: Places
    tree: Tree
    sources: list[Tree]  # that stand for all the points, then of ever smaller samples
    scales: list[int]  # of each source: how many points there are for each one sampled
    is_gaussian: bool
    exact: bool
    stop: float  # a step no longer than this is the last
    most_steps: int
    gathering_step: float  # at a gathering, climbers round as if their last step was this long
    lightest: float  # the least weight of a point
    panels: Panels | None  # if measuring every pair beats the tree
    basins: Basins | None = None

    @property
    def is_cut_short(self) -> bool:
        """Whether the limit on steps is so low that climbs are meant to end before their modes."""
        return self.most_steps < 100

    def climb(self, starts: Doubles, pool: ThreadPool) -> Ascent:
        """Take each start uphill until it stops."""
        if self.panels is None or self.basins:
            return self._climb_in_step(starts, pool)
        ends, masses, steps = climb_densely(
            self.panels,
            starts,
            pool,
            is_gaussian=self.is_gaussian,
            stop=self.stop,
            most_steps=self.most_steps,
        )
        ends, owners = pool_points(ends)
        densities = np.zeros(len(ends))
        np.maximum.at(densities, owners, masses)
        return Ascent(ends, densities, owners, steps)

    def climb_in_blocks(self, starts: Places, order: Ints | Longs, pool: ThreadPool) -> Ascent:
        """As `climb`, for so few starts at a time that their steps take little memory."""
        fewest = 2 * (BLOCK if self.panels else batch_size(self.tree))  # or threads would be idle
        most = max(_CLIMBING_VALUES // starts.dimensions, fewest)
        # Only the part that gets filled takes memory.
        ends, densities = np.empty((len(order), starts.dimensions)), np.empty(len(order))
        owners, count, steps = np.empty(len(order), np.int32), 0, 0
        for start in range(0, len(order), most):
            some = order[start : start + most]
            part = pool.part(start / len(order), (start + len(some)) / len(order))
            ascent = self.climb(starts[some], part)
            owners[some], new = ascent.owners + count, slice(count, count + len(ascent.ends))
            ends[new], densities[new] = ascent.ends, ascent.densities
            count, steps = new.stop, max(steps, ascent.steps)
        return Ascent(ends[:count], densities[:count], owners, steps)

    def _climb_in_step(self, starts: Doubles, pool: ThreadPool) -> Ascent:
        ends, densities, history = [], [], []
        for successors, step, stopped in self._steps(starts, pool):
            ends.append(step.places.compress(stopped, axis=0))
            densities.append(step.densities[stopped])
            history.append((successors, stopped))
        owners, unnumbered = np.empty(0, np.int32), sum(map(len, ends))
        for (successors, stopped), ended in zip(history[::-1], ends[::-1], strict=True):
            fates = np.empty(len(stopped), np.int32)
            fates[~stopped] = owners
            fates[stopped] = np.arange(unnumbered - len(ended), unnumbered)
            owners, unnumbered = fates[successors], unnumbered - len(ended)
        return Ascent(np.concatenate(ends), np.concatenate(densities), owners, len(history))

    def paths(self, starts: Doubles, pool: ThreadPool) -> list[Doubles]:
        """Each climb's positions, from its start to its end."""
        moving = np.arange(len(starts))
        climbers: Ints = moving.astype(np.int32)
        places, whose = [starts], [moving]
        for successors, step, stopped in replace(self, basins=None)._steps(starts, pool):
            climbers = successors[climbers]
            places.append(step.places[climbers])
            whose.append(moving)
            goes_on = ~stopped[climbers]
            moving, climbers = (
                moving[goes_on],
                (np.cumsum(~stopped, dtype=np.int32) - 1)[climbers[goes_on]],
            )
        owners = np.concatenate(whose)
        by_owner = np.concatenate(places)[np.argsort(owners, kind="stable")]
        return np.split(by_owner, np.cumsum(np.bincount(owners))[:-1])

    def _steps(self, places: Doubles, pool: ThreadPool) -> Iterator[tuple[Ints, _Step, Bools]]:
        """Yield which new climber each moving one became, their step, and which have stopped."""
        lengths = np.zeros(len(places))
        samples = np.full(len(places), len(self.sources) - 1, np.int32)
        done, most = 0.0, 1
        for number in range(1, self.most_steps + 1):
            if number in _GATHERINGS:
                lengths = lengths.clip(min=self.gathering_step)
            # The steps to come are unknown, so each takes a share of what is left of the bar.
            share = (1 - done) * min(0.1, len(places) / most / number)
            successors, step = self._step(places, lengths, samples, pool.part(done, done + share))
            done, most = done + share, max(most, len(step.places))
            stopped = (step.lengths <= self.stop) | (number == self.most_steps)
            yield successors, step, stopped
            if stopped.all():
                return
            moving = np.flatnonzero(~stopped)
            places = step.places.take(moving, axis=0)
            lengths, samples = step.lengths[moving], step.samples[moving]

    def _step(
        self, places: Doubles, lengths: Doubles, samples: Ints, pool: ThreadPool
    ) -> tuple[Ints, _Step]:
        """Step each climber on its sample, or on the first larger one that is sure of the way."""
        if self.exact:
            queries, owners = pool_points(places)
            moved, squared, masses = self._move(queries, 0, pool)
            return owners, _Step(moved, np.sqrt(squared), masses, samples[: len(moved)])
        successors, parts, count = np.empty(len(places), np.int32), [], 0
        if basins := self.basins:
            successors, distances = nearest(basins.tree, places, pool.part(0, 0))
            samples = np.where(distances < (basins.radii**2)[successors], -1, samples)
            count = len(basins.modes)
            parts.append(
                (basins.modes, np.zeros(count), basins.densities, np.zeros(count, np.int32))
            )
        smallest = int(samples.max())
        for sample in range(smallest, -1, -1):
            members = np.flatnonzero(samples == sample)
            queries, owners = pool_points(
                places.take(members, axis=0), self._pitches(lengths[members])
            )
            stage = pool.part(1 - (sample + 1) / (smallest + 1), 1 - sample / (smallest + 1))
            moved, squared, masses = self._move(queries, sample, stage)
            is_sure = (squared >= _SURE * self._sampling_variance(masses)) | (sample == 0)
            sure = np.flatnonzero(is_sure)
            successors[members] = (count - 1 + np.cumsum(is_sure, dtype=np.int32))[owners]
            samples[members[~is_sure[owners]]] -= 1
            kept = np.full(len(sure), sample, np.int32)
            densities = masses[sure] * self.scales[sample]
            parts.append((moved.take(sure, axis=0), np.sqrt(squared[sure]), densities, kept))
            count += len(sure)
        return successors, _Step(*map(np.concatenate, zip(*parts, strict=True)))

    def _move(
        self, queries: Doubles, sample: int, pool: ThreadPool
    ) -> tuple[Doubles, Doubles, Doubles]:
        """Where each query steps to, the step's length squared, and the weight in its window."""
        source = self.sources[sample]
        moved, masses = window_means(source, queries, pool, is_gaussian=self.is_gaussian)
        if sample == 0:
            self._fetch_strays(queries, moved, masses, pool.part(1, 1))
        shifts = moved - queries
        return moved, np.einsum("ij,ij->i", shifts, shifts).clip(max=1), masses

    def _sampling_variance(self, masses: Doubles) -> Doubles:
        """Of a step measured on a sample, which is random only within each leaf of the tree."""
        masses = masses.clip(min=1)
        power = (2 if self.is_gaussian else 1) / self.tree.lows.shape[1]
        variances: Doubles = (_LEAF_SAMPLE / masses).clip(max=1) ** power / masses
        return variances

    def _pitches(self, lengths: Doubles) -> Doubles:
        """Powers of two, so that climbers of similar speed share a lattice."""
        widest = lengths * (_LATTICE / math.sqrt(self.tree.lows.shape[1]))
        return (widest.view(np.int64) & (0x7FF << 52)).view(np.float64)

    def _fetch_strays(
        self, queries: Doubles, moved: Doubles, masses: Doubles, pool: ThreadPool
    ) -> None:
        """Correct the step of new points that are far from all the fitted ones."""
        strays = np.flatnonzero(masses < _FAINT * self.lightest)
        if not len(strays):
            return
        closest, distances = nearest(self.tree, queries[strays], pool)
        moved[strays] = self.points[closest]
        if self.is_gaussian:
            strays, floors = strays[distances < _REMOTE], distances[distances < _REMOTE]
            moved[strays], _ = window_means(
                self.tree, queries[strays], pool, is_gaussian=True, floors=floors
            )
