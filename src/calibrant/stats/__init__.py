"""Means and differences of scores from 0 to 1, each with a 95% interval."""

from calibrant.stats.corrected import corrected_mean
from calibrant.stats.mean import Estimate, mean_interval
from calibrant.stats.paired import PairedEstimate, paired_difference

__all__ = ["Estimate", "PairedEstimate", "corrected_mean", "mean_interval", "paired_difference"]
