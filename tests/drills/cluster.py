"""A Ray cluster on loopback, which takes its orders from standard input."""

import contextlib
import os
import sys

import psutil

from infra.actors.cluster import without_api_server

os.environ |= {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}
os.environ |= {"RAY_health_check_timeout_ms": "5000", "RAY_health_check_failure_threshold": "3"}
NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "include_dashboard": False}


def actors_on(node):
    count = 0
    for worker in psutil.Process(node.all_processes["raylet"][0].process.pid).children(True):
        with contextlib.suppress(psutil.Error):
            count += "_Worker" in "".join(worker.cmdline())
    return count


with without_api_server():
    from ray.cluster_utils import Cluster

    cluster, nodes = Cluster(), []
    try:
        for order, *arguments in map(str.split, sys.stdin):
            answer = ""
            if order == "start":
                nodes += [cluster.add_node(**NODE), cluster.add_node(**NODE)]
                answer = cluster.address
            elif order == "add":
                os.environ.update(zip(["PYTHONPATH"], arguments, strict=False))
                nodes.append(cluster.add_node(**NODE))
            elif order == "count":
                answer = actors_on(nodes[-1])
            elif order == "kill":
                cluster.remove_node(nodes.pop(), allow_graceful=False)
            print("done", answer, flush=True)
    finally:
        cluster.shutdown()
