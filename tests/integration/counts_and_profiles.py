"""What the tests of counts, profiles and their merging share."""

from harness import Box

TIMES = ["total_ns", "self_ns", "min_ns", "p50_ns", "p90_ns", "p99_ns", "max_ns"]


def build_paths(tmp_path_factory):
    return Box(tmp_path_factory.mktemp("paths")).compile("sums/paths.c")


def record(box, mode, *command, **settings):
    return box.trace(*command, settings={"mode": mode, **settings})


def nodes_by_path(trace, *flags):
    paths, nodes = {None: ()}, {}
    for node in trace.json("report", "--tree", *flags)["nodes"]:
        paths[node["id"]] = (*paths[node["parent"]], node["symbol"])
        nodes.setdefault(paths[node["id"]], []).append(node)
    return nodes


def tree_of(trace, *flags, key="calls"):
    return {path: sum(node[key] for node in nodes)
            for path, nodes in nodes_by_path(trace, *flags).items()}


def calls_of_rounds(rounds, runs=1):
    return {"main": runs, "round_of_calls": rounds, "leaf": 2 * rounds}
