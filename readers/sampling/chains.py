"""How much a Markov chain's draws are worth."""

import numpy as np


def effective_sample_sizes(draws: np.ndarray) -> np.ndarray:
    """For each column of steps × parameters, by Geyer's (1992) initial monotone sequence estimator."""
    steps = len(draws)
    spectrum = np.fft.rfft(draws - draws.mean(axis=0), 2 * steps, axis=0)
    autocovariances = np.fft.irfft(np.abs(spectrum) ** 2, axis=0)[: steps - steps % 2]
    autocorrelations = autocovariances / autocovariances[0]
    # Sums of adjacent lags are positive and falling in truth, so any rise, and all after a zero, is noise.
    pairs = autocorrelations[::2] + autocorrelations[1::2]
    autocorrelation_time = 2 * np.minimum.accumulate(pairs).clip(0).sum(axis=0) - 1
    return steps / autocorrelation_time.clip(1)
