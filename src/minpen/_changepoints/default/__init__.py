"""The default method: weights, candidates, a model of the noise, and a selection under it."""

from concurrent.futures import Executor

import numpy as np

from minpen._changepoints.default.channels import segment_channels
from minpen._changepoints.default.method import Findings, segment_noiseless, segment_one_channel
from minpen._changepoints.losses import gaussian
from minpen._changepoints.observations import Observations
from minpen._changepoints.sampling import sample


def segment_by_default(data: Observations, factor: float, min_size: int, workers: int | Executor) -> Findings:
    # Where most rows differ from the next there is noise, and that spares a copy of all channels.
    if data.values.ndim == 2 and len(data) > 1000:
        before, after = sample(data.values[:-1]), sample(data.values[1:])
        if (np.abs(before - after) > 0).any(axis=1).mean() > 0.75:
            return segment_channels(data, factor, min_size, workers)
    raw = gaussian.solver(data, True)
    if findings := segment_noiseless(raw, factor, min_size, workers):
        return findings
    if isinstance(raw, gaussian.Gaussian):
        return segment_one_channel(raw, data.gaps, factor, min_size, workers)
    del raw
    return segment_channels(data, factor, min_size, workers)
