"""Found and false boundaries. `python -m tests.derive.rates` prints the table in docs/steps.md."""

from pipeline.derive.inference.passes import find_passes
from tests.derive import programs, workloads

ALL_PLANTED = tuple(name for name in workloads.DISTURBANCES if name != "no gaps")


def simulated(disturbances, seeds, passes=None, models=programs.MODELS):
    return [
        programs.record(model, disturbances, seed, passes) for model in models for seed in seeds
    ]


def planted(disturbances, seeds):
    made = (
        workloads.workload(seed, kind, disturbances) for kind in workloads.KINDS for seed in seeds
    )
    return [programs.Recording(ops, set(starts), set(starts)) for ops, starts in made]


def rates(recordings):
    """The share of whole passes that a step starts at, and of steps that start at no pass."""
    right = real = false = found = 0
    for recording in recordings:
        starts = set(find_passes(*recording.ops).edges[:-1].tolist())
        right += len(starts & recording.whole)
        real += len(recording.whole)
        false += len(starts - recording.starts)
        found += len(starts)
    return right / real, false / max(found, 1)


def main(seeds=range(2000, 2040)):
    def show(label, recordings):
        print("| {} | {:.1%} | {:.1%} |".format(label, *rates(recordings)), flush=True)

    models = programs.MODELS[:-1]
    singles = [(), *zip(programs.DISTURBANCES)]
    for each in [*singles, programs.DISTURBANCES, ("early sync",)]:
        show(f"simulated {each}", simulated(each, seeds))
    for each in singles:
        show(f"simulated, no gap {each}", simulated(("no gap", *each), seeds))
    show("simulated, 2 passes", simulated((), seeds, 2, models))
    for each in ((), ("cut",), ("warm-up", "prefill", "differing", "streams")):
        show(f"simulated, 3 passes {each}", simulated(each, seeds, 3, models))
    singles = [(), *zip(ALL_PLANTED)]
    for each in [*singles, ALL_PLANTED]:
        show(f"planted {each}", planted(each, seeds))
    for each in singles:
        show(f"planted, no gap {each}", planted(("no gaps", *each), seeds))


if __name__ == "__main__":
    main()
