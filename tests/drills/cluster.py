"""A two-node Ray cluster on loopback, which takes its orders from standard input."""

import os
import sys

import psutil

from infra.actors.cluster import without_api_server

os.environ |= {"RAY_health_check_period_ms": "500", "RAY_health_check_initial_delay_ms": "0"}
os.environ |= {"RAY_health_check_timeout_ms": "5000", "RAY_health_check_failure_threshold": "3"}
NODE = {"num_cpus": 1, "object_store_memory": 100 * 2**20, "include_dashboard": False}

with without_api_server():
    from ray.cluster_utils import Cluster

    cluster, answer = Cluster(), ""
    for order, *arguments in map(str.split, sys.stdin):
        if order == "start":
            _, second = cluster.add_node(**NODE), cluster.add_node(**NODE)
            answer = cluster.address
        elif order == "kill":
            workers = psutil.Process(second.all_processes["raylet"][0].process.pid).children(
                recursive=True
            )
            answer = sum("_Worker" in "".join(worker.cmdline()) for worker in workers)
            cluster.remove_node(second, allow_graceful=False)
        elif order == "add":
            os.environ["PYTHONPATH"] = arguments[0]
            cluster.add_node(**NODE)
        elif order == "stop":
            cluster.shutdown()
        print("done", answer, flush=True)
