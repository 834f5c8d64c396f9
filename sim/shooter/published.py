"""Figures from Lu, Yuan and Wang (2026), shown beside ours. Their game is not this one."""

_TRAITS = ("dodge", "collector", "aggression", "skill", "macro")

# Spearman's rho by reader and trait, on 90 test sessions.
RECOVERY: dict[str, dict[str, float]] = {
    "rule": dict(zip(_TRAITS, (0.67, 0.50, 0.45, 0.89, 0.63), strict=True)),
    "featreg": dict(zip(_TRAITS, (0.77, 0.56, 0.83, 0.91, 0.77), strict=True)),
    "linreg": {"macro": 0.75},
    "embreg": dict(zip(_TRAITS, (0.65, -0.04, 0.23, 0.67, 0.38), strict=True)),
    "llm": dict(zip(_TRAITS, (0.69, 0.43, 0.79, 0.90, 0.70), strict=True)),  # GPT-5.6-sol
    "nn1": dict(zip(_TRAITS, (0.53, 0.32, 0.58, 0.84, 0.56), strict=True)),
    "gmm-soft": dict(zip(_TRAITS, (0.36, 0.38, 0.62, 0.76, 0.53), strict=True)),
    "gmm-hard": dict(zip(_TRAITS, (0.32, 0.38, 0.56, 0.75, 0.50), strict=True)),
}

# Spearman's rho for collector, on 30 sessions of the probe level.
PROBE = {
    "signature": 0.92,
    "rule": 0.91,
    "linreg": 0.91,
    "featreg": 0.84,
    "nn1": 0.85,
    "knn5": 0.88,
}

# The change in the LLM reader's rho without choice sets, on 300 paired sessions.
ABLATION = {"dodge": 0.0, "collector": -0.04, "aggression": 0.05, "skill": -0.15}

COLLISION = {"skill": 0.51, "collector": 0.82}
