"""The lava-bridge gridworld of arXiv 2602.05656. The paper gives no parameters, so these are ours."""
