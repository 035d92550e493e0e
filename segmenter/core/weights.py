"""The Gaussian kernel's weight."""

from segmenter.core.runtime.jit import inline
from segmenter.core.runtime.lanes import Lanes, power_of_two, where

ROUNDER = 1.5 * 2**23  # float32 has no fraction bits at this size


@inline
def gaussian(squared_distance: Lanes) -> Lanes:
    """exp(-d² / 2), within 4 parts in a million, and 0 where float32 would underflow."""
    exponent = squared_distance * -0.72134752
    exponent = where(exponent < -127, -127, exponent)
    whole = (exponent + ROUNDER) - ROUNDER
    rest = exponent - whole
    series = 1 + rest * (0.69312420 + rest * (0.24022349 + rest * (0.05590643 + rest * 0.00967101)))
    return series * power_of_two(whole)


@inline
def near_gaussian(squared_distance: Lanes) -> Lanes:
    """The same in half the steps, for distances up to 3 only. The series is its eighth root's."""
    root = squared_distance * 4.7802073e-7 - 3.9469975e-5
    root = (root * squared_distance + 1.9491235e-3) * squared_distance - 0.06249527
    root = root * squared_distance + 0.99999907
    for _ in range(3):
        root = root * root
    return root
