"""Prints gymnax's best SpaceInvaders-MinAtar steps per CPU-second. Runs in its own environment."""

import time

import gymnax
import jax

STEPS = 500
env, params = gymnax.make("SpaceInvaders-MinAtar")


def rollout(key: jax.Array) -> jax.Array:
    def step(state: object, key: jax.Array) -> tuple[object, jax.Array]:
        world_key, action_key = jax.random.split(key)
        action = env.action_space(params).sample(action_key)
        _, state, reward, *_ = env.step(world_key, state, action, params)
        return state, reward

    return jax.lax.scan(step, env.reset(key, params)[1], jax.random.split(key, STEPS))[1].sum()


def rate(environments: int) -> float:
    run, keys = jax.jit(jax.vmap(rollout)), jax.random.split(jax.random.key(0), environments)
    run(keys).block_until_ready()
    best = 0.0
    for _ in range(3):
        began = time.process_time()
        run(keys).block_until_ready()
        best = max(best, environments * STEPS / (time.process_time() - began))
    return best


print(max(rate(environments) for environments in (32, 128, 512, 2048)))
