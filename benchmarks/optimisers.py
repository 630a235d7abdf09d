"""Our algorithms beside mealpy's, by the cost that they reach at equal evaluations.

    METAFS_PEERS=PEERS python benchmarks/optimisers.py

PEERS/mealpy is a virtual environment with mealpy. Each figure is the median over 20 seeds of the
best cost among the first 2,000 evaluations, with 20 members. A seed also draws the optimum.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

SEEDS, BUDGET, POPULATION, REALS, BITS = range(20), 2000, 20, 30, 100
FUNCTIONS = {
    "sphere": (100, lambda z: (z**2).sum(-1)),
    "Rastrigin": (5.12, lambda z: (z**2 + 10 - 10 * np.cos(2 * np.pi * z)).sum(-1)),
    "Rosenbrock": (
        5,
        lambda z: (100 * (z[..., 1:] + 1 - (z[..., :-1] + 1) ** 2) ** 2 + z[..., :-1] ** 2).sum(-1),
    ),
    "Ackley": (
        32,
        lambda z: (
            20
            - 20 * np.exp(-0.2 * np.sqrt((z**2).mean(-1)))
            + np.e
            - np.exp(np.cos(2 * np.pi * z).mean(-1))
        ),
    ),
}
MASKS = {"mask 10%": 0.1, "mask 50%": 0.5, "mask 90%": 0.9}
PROBLEMS = [*FUNCTIONS, *MASKS]

# Ours take the peer's parameters and its rule of acceptance, and select bits above 0.5 as it does.
PRINTED = {"rule": "printed"}
ALGORITHMS = {
    "TLBO": ("OriginalTLO", {}, {"extends": "tlbo"}),
    "EHO": (
        "OriginalEHO",
        {"alpha": 0.5, "beta": 0.1, "n_clans": 4},
        {
            "search": {
                "use": "cycle",
                "steps": [
                    {"use": "eho.clan", **PRINTED},
                    {"use": "eho.separate", "accept": "always"},
                ],
            }
        },
    ),
    "GA": (
        "BaseGA",
        {"pc": 0.9, "selection": "tournament", "k_way": 0.2, "crossover": "uniform"},
        {"extends": "ga", "override": {"ga.tournament": {"size": 4}}},
    ),
    "PSO": (
        "LDW_PSO",
        {"c1": 2, "c2": 2, "w_min": 0.4, "w_max": 0.9},
        {"search": {"use": "pso.swarm", "max_velocity": 0.5, "accept": "greedy"}},
    ),
    "GWO": ("OriginalGWO", {}, {"search": {"use": "gwo.hunt", "accept": "greedy"}}),
    "Firefly": (
        "OriginalFFA",
        {"gamma": 0.999, "beta_base": 1, "alpha": 0.5, "alpha_damp": 0.97},
        {"extends": "firefly"},
    ),
    "Jaya": ("OriginalJA", {}, {"search": {"use": "jaya.move", "accept": "always"}}),
}


def instance(name, seed):
    """A cost of one solution or of a batch, and its bounds."""
    rng = np.random.default_rng([seed, 1])
    if name in MASKS:
        hidden = rng.permutation(BITS) < MASKS[name] * BITS
        return lambda x: ((x > 0.5) != hidden).sum(-1), np.zeros(BITS), np.ones(BITS)
    reach, function = FUNCTIONS[name]
    optimum, upper = rng.uniform(-0.8, 0.8, REALS) * reach, np.full(REALS, reach)
    return lambda x: function(x - optimum), -upper, upper


def theirs(algorithm, name, seed):
    import mealpy

    cost, lower, upper = instance(name, seed)
    peer, parameters, _ = ALGORITHMS[algorithm]
    if algorithm == "GA":
        parameters = {**parameters, "pm": 1 / len(lower), "mutation_multipoints": True}
    seen = []
    problem = {
        "obj_func": lambda x: seen.append(float(cost(x))) or seen[-1],
        "bounds": mealpy.FloatVar(lower, upper),
        "log_to": None,
    }
    modules = [mealpy.TLO, mealpy.EHO, mealpy.GA, mealpy.PSO, mealpy.GWO, mealpy.FFA, mealpy.JA]
    optimiser = next(getattr(module, peer) for module in modules if hasattr(module, peer))
    optimiser(epoch=BUDGET // POPULATION, pop_size=POPULATION, **parameters).solve(
        problem, termination={"max_fe": BUDGET + POPULATION}, seed=seed
    )
    assert len(seen) >= BUDGET
    return min(seen[:BUDGET])


def ours(recipe, name, seed, budget=BUDGET):
    import metafs

    cost, lower, upper = instance(name, seed)
    space = {"n_bits": BITS} if name in MASKS else {"bounds": (lower, upper)}
    problem = metafs.FunctionProblem(cost, **space)
    return metafs.minimize(problem, recipe, max_evaluations=budget, random_state=seed).cost


def peer_costs():
    python = Path(os.environ.get("METAFS_PEERS", "peers"), "mealpy", "bin", "python")
    if not python.exists():
        sys.exit("mealpy is not installed.")
    return json.loads(subprocess.check_output([python, "-P", __file__, "--as-peer"]))


def main(peer):
    print(f"| Ours / mealpy's | {' | '.join(PROBLEMS)} |\n|---{'|--:' * len(PROBLEMS)}|")
    misses = []
    for algorithm, (_, _, recipe) in ALGORITHMS.items():
        cells = []
        for name in PROBLEMS:
            mine = np.median([ours(recipe, name, seed) for seed in SEEDS])
            other = np.median(peer[algorithm][name])
            cells.append(
                f"{mine:,.5g} / {other:,.5g}" if mine >= 100 else f"{mine:.3g} / {other:.3g}"
            )
            if mine > 1.1 * other:
                misses.append(f"{algorithm} on {name}")
        print(f"| {algorithm} | {' | '.join(cells)} |", flush=True)
    print(f"\nMore than 10% above the peer: {', '.join(misses) or 'none'}.\n")
    print(f"| Problem | Best peer, {BUDGET:,} | btlbo-co, {BUDGET // 2:,} |\n|---|--:|--:|")
    for name in MASKS:
        best, algorithm = min((np.median(costs[name]), key) for key, costs in peer.items())
        mine = np.median([ours("btlbo-co", name, seed, BUDGET // 2) for seed in SEEDS])
        print(f"| {name} | {best:g} ({algorithm}) | {mine:g} |")


if __name__ == "__main__":
    if "--as-peer" in sys.argv:
        costs = {a: {n: [theirs(a, n, s) for s in SEEDS] for n in PROBLEMS} for a in ALGORITHMS}
        print(json.dumps(costs))
    else:
        main(peer_costs())
