"""playtell's hierarchical model of the reversal task, in NumPyro. It runs in an environment of its own.

Arguments: an .npz of `choices` and `outcomes` (people × trials) and of playtell's `population` draws, and
where to write the result.
"""

import sys
import time

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from numpyro import distributions as dist
from numpyro import infer
from numpyro.diagnostics import effective_sample_size, split_gelman_rubin
from reversal_peers import DRAWS, WARM_UP, log_likelihood, natural

CHAINS = 4
FREEDOM, MEAN_SCALE, PLAYER_SCALE = 3, 0.6, 0.75  # as in readers/population/model.py


def model(chosen, paid):
    """Non-centred. The inverse Wishart is written by Bartlett's decomposition."""
    mean = numpyro.sample("mean", dist.StudentT(FREEDOM, 0, MEAN_SCALE).expand([3]))
    scale = numpyro.sample("scale", dist.HalfNormal(PLAYER_SCALE).expand([3]))
    diagonal = numpyro.sample("diagonal", dist.Chi2(FREEDOM + 2.0 - jnp.arange(3)))
    below = numpyro.sample("below", dist.Normal().expand([3]))
    bartlett = jnp.diag(jnp.sqrt(diagonal)).at[jnp.tril_indices(3, -1)].set(below)
    root = scale[:, None] * FREEDOM**0.5 * jnp.linalg.inv(bartlett).T
    numpyro.deterministic("population", jnp.concatenate([mean, jnp.sqrt((root**2).sum(axis=1))]))
    raw = numpyro.sample("raw", dist.Normal().expand([len(chosen), 3]))
    players = numpyro.deterministic("players", mean + raw @ root.T)
    numpyro.factor("choices", jax.vmap(log_likelihood)(players, chosen, paid).sum())


@jax.jit
def chain(key, chosen, paid):
    mcmc = infer.MCMC(infer.NUTS(model), num_warmup=WARM_UP, num_samples=DRAWS, progress_bar=False)
    mcmc.run(key, chosen, paid)
    return mcmc.get_samples()


if __name__ == "__main__":
    data, began, chains, seconds = np.load(sys.argv[1]), time.process_time(), [], []
    given = np.eye(3, dtype=np.float32)[data["choices"]], data["outcomes"].astype(np.float32)
    for key in jax.random.split(jax.random.key(0), CHAINS):
        chains.append(jax.device_get(chain(key, *given)))
        seconds.append(time.process_time() - began)
    players, population = (
        np.stack([one[name] for one in chains]) for name in ("players", "population")
    )
    np.savez(
        sys.argv[2],
        seconds=seconds,
        draws=natural(players),
        population=population,
        r_hat=split_gelman_rubin(players).max(axis=1),
        player_ess=[np.median(effective_sample_size(players[:n])) for n in range(1, CHAINS + 1)],
        population_ess=[
            np.median(effective_sample_size(population[:n])) for n in range(1, CHAINS + 1)
        ],
        our_population_ess=np.median(effective_sample_size(data["population"][None])),
    )
