"""xlogit's mixed logit, run in an environment of its own. It prints its seconds and held-out log loss as JSON."""

import json
import sys
import time

import numpy as np
from scipy.special import log_softmax, softmax
from xlogit import MixedLogit

FITTING_DRAWS, PREDICTING_DRAWS = 600, 20_000

data = np.load(sys.argv[1])
values = data["values"]  # players × decisions × options × attributes
chosen, seen = data["chosen"], int(data["seen"])
player, decision, option = np.indices(values[:, :seen].shape[:3]).reshape(3, -1)
names = [f"x{i}" for i in range(values.shape[-1])]
began, model = time.process_time(), MixedLogit()
model.fit(
    X=values[:, :seen].reshape(len(player), -1),
    y=chosen[player, decision] == option,
    varnames=names,
    alts=option,
    ids=player * seen + decision,
    panels=player,
    randvars=dict.fromkeys(names, "n"),
    n_draws=FITTING_DRAWS,
    optim_method="L-BFGS-B",
    skip_std_errs=True,
    random_state=0,
    verbose=0,
)
seconds = time.process_time() - began

# Each player's forecast is conditioned on their earlier choices (Revelt and Train, 2000).
means, spreads = model.coeff_.reshape(2, -1)
draws, losses = (
    means + spreads * np.random.default_rng(0).standard_normal((PREDICTING_DRAWS, len(names))),
    [],
)
for offers, took in zip(values, chosen, strict=True):
    logs = log_softmax(offers @ draws.T, axis=1)[np.arange(len(took)), took]
    losses.append(-np.log(np.exp(logs[seen:]) @ softmax(logs[:seen].sum(axis=0))))
print(
    json.dumps(
        {
            "seconds": seconds,
            "losses": np.ravel(losses).tolist(),
            "converged": bool(model.convergence),
        }
    )
)
