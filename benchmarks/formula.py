"""Symbolic regression against geppy, and the search for 5 true inputs among 50. Exits with 1 on a miss.

Run as `python -m benchmarks.formula`. All data is simulated, and times are CPU seconds on one thread.
"""

import operator
import random
import sys
import time
import warnings

import geppy
import numpy as np
from deap import base, creator, tools
from threadpoolctl import threadpool_limits

from benchmarks.wide_plant import wide_plant
from softsensor.core.output.scores import rmse
from softsensor.numerics.search import Budget
from softsensor.numerics.symbolic.expression import divide, evaluate
from softsensor.numerics.symbolic.regression import HEAD, regress
from softsensor.numerics.types import no_progress
from softsensor.studies.holdout import hold_out
from softsensor.studies.selection import rank

POPULATION, GENERATIONS, GENES, ROWS, INPUTS, SEEDS = 100, 60, 4, 300, 5, 5
NOISE = 0.1
PROBLEMS = {
    "polynomial": lambda a, b, c, d, e: a * b + 0.7 * c**2 - 1.3 * d + 0.4 * a * d * e,
    "ratio": lambda a, b, c, d, e: 4 * (a + 2) / (b + 3) + 0.5 * c * d,
    "Friedman": lambda a, b, c, d, e: 2 * np.sin(np.pi * (a + 1.7) * (b + 1.7) / 12) + c**2 / 3 + 0.6 * d + 0.3 * e,
    "saturating": lambda a, b, c, d, e: 2 * np.tanh(a + b) + np.exp(0.5 * c) * d,
}


def ours(x, y, later_x, seed):
    never_early = Budget(POPULATION, GENERATIONS, patience=GENERATIONS)
    return evaluate(regress(x, y, GENES, never_early, np.random.default_rng(seed)).point, later_x)


def peer(x, y, later_x, seed):
    """geppy as its guide to numerical constants sets it up, and given our help: NumPy columns and a weight a gene."""
    random.seed(seed)
    primitives = geppy.PrimitiveSet("main", input_names=list("abcde"))
    for function in (operator.add, operator.sub, operator.mul, divide):
        primitives.add_function(function, 2)
    primitives.add_rnc_terminal()

    def constant():
        return random.uniform(-3, 3)

    def gene():
        return geppy.GeneDc(primitives, HEAD, constant, HEAD + 1)

    def design(individual, rows):
        genes = geppy.compile_(individual, primitives)(*rows.T)
        return np.column_stack(np.broadcast_arrays(np.ones(len(rows)), *genes))

    def error(individual):
        columns = design(individual, x)
        return (rmse(columns @ np.linalg.lstsq(columns, y)[0] - y),)

    box = geppy.Toolbox()
    box.register("evaluate", error)
    box.register("select", tools.selTournament, tournsize=3)
    box.register("mut_uniform", geppy.mutate_uniform, pset=primitives, ind_pb=0.05, pb=1)
    box.register("mut_invert", geppy.invert, pb=0.1)
    box.register("mut_is_transpose", geppy.is_transpose, pb=0.1)
    box.register("mut_ris_transpose", geppy.ris_transpose, pb=0.1)
    box.register("mut_gene_transpose", geppy.gene_transpose, pb=0.1)
    box.register("mut_dc", geppy.mutate_uniform_dc, ind_pb=0.05, pb=1)
    box.register("mut_rnc_array_dc", geppy.mutate_rnc_array_dc, rnc_gen=constant, ind_pb="0.5p", pb=1)
    box.register("cx_1p", geppy.crossover_one_point, pb=0.3)
    box.register("cx_2p", geppy.crossover_two_point, pb=0.2)
    box.register("cx_gene", geppy.crossover_gene, pb=0.1)
    best = tools.HallOfFame(1)
    population = [creator.Individual(gene, GENES) for _ in range(POPULATION)]
    # geppy does not count its first population as a generation.
    geppy.gep_simple(population, box, n_generations=GENERATIONS - 1, n_elites=1, hall_of_fame=best, verbose=False)
    return design(best[0], later_x) @ np.linalg.lstsq(design(best[0], x), y)[0]


def regression_holds() -> bool:
    creator.create("Error", base.Fitness, weights=(-1,))
    creator.create("Individual", geppy.Chromosome, fitness=creator.Error)
    print(f"Population {POPULATION}, {GENERATIONS} generations, {ROWS} rows; geometric means over {SEEDS} seeds")
    print(f"{'problem':12}{'our seconds':>13}{'RMSE':>8}{'geppy seconds':>15}{'RMSE':>8}")
    table = []
    for name, truth in PROBLEMS.items():
        runs = []
        for seed in range(SEEDS):
            rng = np.random.default_rng(seed)
            x, later_x = rng.uniform(-1.7, 1.7, (2, ROWS, INPUTS))
            y, later_y = (truth(*rows.T) + NOISE * rng.standard_normal(ROWS) for rows in (x, later_x))
            for method in (ours, peer):
                started = time.process_time()
                estimates = method(x, y, later_x, seed)
                runs.append((time.process_time() - started, rmse(estimates - later_y)))
        table.append(np.exp(np.log(runs).reshape(SEEDS, 4).mean(axis=0)))
        print("{:12}{:13.3f}{:8.3f}{:15.2f}{:8.3f}".format(name, *table[-1]), flush=True)
    seconds, error, peer_seconds, peer_error = np.exp(np.log(table).mean(axis=0))
    print(
        f"{peer_seconds / seconds:.0f} times as fast (target 10), at {error / peer_error:.2f} of the error (target 1)\n"
    )
    return bool(peer_seconds >= 10 * seconds and error <= peer_error)


def selection_holds() -> bool:
    print(f"{'seed':>4}{'true found':>12}{'false':>7}{'seconds':>9}")
    complete = 0
    false = 0
    for seed in range(10):
        plant, true = wide_plant(seed)
        started = time.process_time()
        chosen = set(rank(hold_out(plant, no_progress), seed).chosen)
        complete += chosen >= set(true)
        found = len(chosen & set(true))
        false += len(chosen) - found
        print(f"{seed:4}{found:12}{len(chosen) - found:7}{time.process_time() - started:9.1f}", flush=True)
    print(f"All 5 true inputs among 50 found in {complete} of 10 seeds (target 9)")
    print(f"False inputs chosen in all: {false} (target 0)")
    return complete >= 9 and false == 0


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="geppy")
    with threadpool_limits(1):
        sys.exit(0 if all([regression_holds(), selection_holds()]) else 1)
