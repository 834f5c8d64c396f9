"""The reversal task's published model in NumPyro and in sbi. It runs in an environment of its own.

Arguments: the method, an .npz of `choices` and `outcomes` (people × trials), and where to write the
posterior draws (people × draws × traits).
"""

import sys
import time

import numpy as np
from scipy.special import ndtr, softmax

WARM_UP, DRAWS, SIMULATIONS = 500, 1000, 20_000


def natural(z):
    return np.stack([10 * z[..., 0], ndtr(2**0.5 * z[..., 1]), ndtr(2**0.5 * z[..., 2])], axis=-1)


def log_likelihood(z, chosen, paid):
    import jax
    import jax.numpy as jnp

    gain, loss = jax.scipy.special.ndtr(2**0.5 * z[1:])

    def trial(values, seen):
        error = seen[1] - values @ seen[0]
        log_probability = jax.nn.log_softmax(10 * z[0] * values) @ seen[0]
        return values + seen[0] * jnp.where(error > 0, gain, loss) * error, log_probability

    return jax.lax.scan(trial, jnp.full(3, 0.5), (chosen, paid))[1].sum()


def nuts(choices, outcomes, together, chains):
    """Compiled once: for each person in turn, or for all in one vectorised model."""
    import jax
    import numpyro
    from numpyro import distributions, infer

    def model(chosen, paid):
        z = numpyro.sample("z", distributions.Normal().expand([len(chosen), 3]).to_event(2))
        numpyro.factor("choices", jax.vmap(log_likelihood)(z, chosen, paid).sum())

    @jax.jit
    def sample(key, chosen, paid):
        mcmc = infer.MCMC(
            infer.NUTS(model), num_warmup=WARM_UP, num_samples=DRAWS, progress_bar=False
        )
        mcmc.run(key, chosen, paid)
        return mcmc.get_samples()["z"]

    chosen, paid = np.eye(3, dtype=np.float32)[choices], outcomes.astype(np.float32)
    groups = [slice(None)] if together else [slice(i, i + 1) for i in range(len(paid))]
    draws = [
        np.concatenate(
            [sample(key, chosen[g], paid[g]) for key in jax.random.split(jax.random.key(i), chains)]
        )
        for i, g in enumerate(groups)
    ]
    return natural(np.concatenate(draws, axis=1).swapaxes(0, 1))


def simulate(z, rng):
    (beta, gain, loss), rows = natural(z).T, np.arange(len(z))
    values, best, trials = np.full((len(z), 3), 0.5), rng.integers(3, size=len(z)), []
    for trial in range(90):
        if trial and trial % 15 == 0:
            best = (best + rng.integers(1, 3, len(z))) % 3
        chosen = (beta[:, None] * values + rng.gumbel(size=values.shape)).argmax(axis=1)
        paid = rng.random(len(z)) < np.where(chosen == best, 0.8, 0.2)
        error = paid - values[rows, chosen]
        values[rows, chosen] += np.where(error > 0, gain, loss) * error
        trials.append((chosen, paid))
    return np.transpose(trials, (1, 2, 0))


def summaries(choices, outcomes):
    """Written for this task: a logit on each option's fading wins and losses, and repeats after each run."""
    chosen, kept = np.eye(3)[choices], np.tile([0, 0.5, 0.8, 0.95], 2)
    x = np.zeros((*chosen.shape, len(kept)))
    paid = np.repeat(np.stack([outcomes, 1 - outcomes], 2), 4, axis=2)
    for t in range(1, 90):
        x[:, t] = (
            kept * x[:, t - 1]
            + (1 - kept) ** 0.5 * chosen[:, t - 1, :, None] * paid[:, t - 1, None]
        )
    weights = np.zeros((len(x), len(kept)))
    for _ in range(8):
        p = softmax(np.einsum("ntkf,nf->ntk", x, weights), axis=2)
        centred = (x - np.einsum("ntk,ntkf->ntf", p, x)[:, :, None]).reshape(len(x), -1, len(kept))
        curvature = (centred * p.reshape(len(x), -1, 1)).swapaxes(1, 2) @ centred + np.eye(
            len(kept)
        )
        slope = np.einsum("ntk,ntkf->nf", chosen - p, x) - weights
        weights += 0.8 * np.linalg.solve(curvature, slope[..., None])[..., 0]
    stayed = choices[:, 1:] == choices[:, :-1]
    columns = [weights, np.log((p * chosen).sum(axis=2)).mean(axis=1)]
    runs = 4 * stayed[:, :-1] + 2 * outcomes[:, :-2] + outcomes[:, 1:-1]
    for run in range(8):
        columns += [
            ((runs == run) & (stayed[:, 1:] == again)).sum(axis=1) ** 0.5 for again in (0, 1)
        ]
    return np.column_stack(columns).astype(np.float32)


def neural_posterior(choices, outcomes):
    import torch
    from sbi.inference import NPE

    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    z = rng.standard_normal((SIMULATIONS, 3))
    x = np.concatenate([summaries(*simulate(part, rng)) for part in np.split(z, 20)])
    trainer = NPE(
        torch.distributions.MultivariateNormal(torch.zeros(3), torch.eye(3)),
        show_progress_bars=False,
    )
    network = trainer.append_simulations(
        torch.tensor(z, dtype=torch.float32), torch.tensor(x)
    ).train()
    with torch.no_grad():
        draws = network.sample((DRAWS,), torch.tensor(summaries(choices, outcomes)))
    return natural(draws.numpy().swapaxes(0, 1))


if __name__ == "__main__":
    method, source, target = sys.argv[1:]
    data, began = np.load(source), time.process_time()
    given = data["choices"], data["outcomes"]
    draws = (
        neural_posterior(*given)
        if method == "sbi"
        else nuts(*given, method == "nuts-together", 4 if method == "nuts-4-chains" else 1)
    )
    np.savez(target, draws=draws, seconds=time.process_time() - began)
