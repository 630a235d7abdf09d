"""Our algorithms beside mealpy's and pymoo's, by the cost that they reach at equal evaluations.

    python benchmarks/optimisers.py

Each figure is the median over 20 seeds of the best cost among the first 2,000 evaluations, with 20
members. A seed also draws the optimum.
"""

import json
import subprocess
import sys

import numpy as np

from common import peer_python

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

# Ours take the peer's parameters and its rules for acceptance, for bounds and for selecting bits.
STRICT = {"accept": "strict"}
REDRAW = {"use": "threshold", "out_of_range": "redraw"}
ALGORITHMS = {
    "TLBO": (
        "OriginalTLO",
        {},
        {"extends": "tlbo", "override": {"tlbo.teacher": STRICT, "tlbo.learner": STRICT}},
    ),
    "EHO": (
        "OriginalEHO",
        {"alpha": 0.5, "beta": 0.1, "n_clans": 4},
        {
            "search": {
                "use": "cycle",
                "steps": [
                    {"use": "eho.clan", "rule": "printed", **STRICT},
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
        {
            "search": {"use": "pso.swarm", "max_velocity": 0.5, **STRICT},
            "encoding": REDRAW,
        },
    ),
    "PSO (pymoo)": (
        "pymoo",
        {"w": 0.73, "c1": 1.5, "c2": 1.5, "max_velocity_rate": 0.2, "initial_velocity": "zero"},
        {
            "search": {
                "use": "pso.swarm",
                **dict.fromkeys(["first_inertia", "last_inertia"], 0.73),
                **dict.fromkeys(["cognitive", "social"], 1.5),
            },
            "encoding": REDRAW,
        },
    ),
    "GWO": ("OriginalGWO", {}, {"search": {"use": "gwo.hunt", **STRICT}}),
    "Firefly": (
        "OriginalFFA",
        {"gamma": 0.999, "beta_base": 1, "alpha": 0.5, "alpha_damp": 0.97},
        {"search": {"use": "firefly.attract", **STRICT}},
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
    cost, lower, upper = instance(name, seed)
    peer, parameters, _ = ALGORITHMS[algorithm]
    seen = []
    solve = solve_by_pymoo if peer == "pymoo" else solve_by_mealpy
    solve(peer, parameters, lambda x: seen.append(float(cost(x))) or seen[-1], lower, upper, seed)
    assert len(seen) >= BUDGET
    return min(seen[:BUDGET])


def solve_by_pymoo(peer, parameters, cost, lower, upper, seed):
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.operators.sampling.rnd import FloatRandomSampling
    from pymoo.optimize import minimize
    from pymoo.problems.functional import FunctionalProblem

    swarm = PSO(POPULATION, FloatRandomSampling(), adaptive=False, pertube_best=False, **parameters)
    problem = FunctionalProblem(len(lower), cost, xl=lower, xu=upper)
    minimize(problem, swarm, ("n_eval", BUDGET), seed=seed)


def solve_by_mealpy(peer, parameters, cost, lower, upper, seed):
    import mealpy

    if peer == "BaseGA":
        parameters = {**parameters, "pm": 1 / len(lower), "mutation_multipoints": True}
    problem = {"obj_func": cost, "bounds": mealpy.FloatVar(lower, upper), "log_to": None}
    modules = [mealpy.TLO, mealpy.EHO, mealpy.GA, mealpy.PSO, mealpy.GWO, mealpy.FFA, mealpy.JA]
    optimiser = next(getattr(module, peer) for module in modules if hasattr(module, peer))
    optimiser(epoch=BUDGET // POPULATION, pop_size=POPULATION, **parameters).solve(
        problem, termination={"max_fe": BUDGET + POPULATION}, seed=seed
    )


def ours(recipe, name, seed, budget=BUDGET):
    import metafs

    cost, lower, upper = instance(name, seed)
    space = {"n_bits": BITS} if name in MASKS else {"bounds": (lower, upper)}
    problem = metafs.FunctionProblem(cost, **space)
    return metafs.minimize(problem, recipe, max_evaluations=budget, random_state=seed).cost


def peer_costs():
    if not (python := peer_python("mealpy")):
        sys.exit("mealpy and pymoo are not installed.")
    return json.loads(subprocess.check_output([python, __file__, "--as-peer"]))


def main(peer):
    from scipy.stats import mannwhitneyu

    print(f"| Ours / theirs | {' | '.join(PROBLEMS)} |\n|---{'|--:' * len(PROBLEMS)}|")
    misses = []
    for algorithm, (_, _, recipe) in ALGORITHMS.items():
        cells = []
        for name in PROBLEMS:
            costs = [ours(recipe, name, seed) for seed in SEEDS], peer[algorithm][name]
            mine, other = np.median(costs, axis=1)
            cells.append(" / ".join(f"{float(f'{cost:.3g}'):,g}" for cost in (mine, other)))
            if mine > 1.1 * other:
                misses.append(f"{algorithm} on {name} (p = {mannwhitneyu(*costs).pvalue:.2g})")
                cells[-1] = f"**{cells[-1]}**"
        print(f"| {algorithm} | {' | '.join(cells)} |", flush=True)
    print(f"\nOver 10% above the peer, with Mann-Whitney's p: {'; '.join(misses) or 'none'}.\n")

    print(
        f"| Wrong bits | Best peer at {BUDGET:,} | `btlbo-co` at {BUDGET // 2:,} | With 6 members |"
    )
    print("|---|--:|--:|--:|")
    for name in MASKS:
        best, algorithm = min((np.median(costs[name]), key) for key, costs in peer.items())
        recipes = [{"extends": "btlbo-co", "population": size} for size in (POPULATION, 6)]
        mine = [np.median([ours(r, name, seed, BUDGET // 2) for seed in SEEDS]) for r in recipes]
        print(f"| {name} | {best:g} ({algorithm}) | {mine[0]:g} | {mine[1]:g} |")


if __name__ == "__main__":
    if "--as-peer" in sys.argv:
        costs = {a: {n: [theirs(a, n, s) for s in SEEDS] for n in PROBLEMS} for a in ALGORITHMS}
        print(json.dumps(costs))
    else:
        main(peer_costs())
