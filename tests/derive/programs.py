"""Programs as a profiler sees them: a host launches ops, and streams run them when they can.

Nothing plants a gap between passes. As in real captures, the device idles only when the host is
late, so a host-bound program has gaps everywhere and one that never synchronises has none.
"""

import random
from dataclasses import dataclass
from itertools import pairwise

import numpy as np


def words(text):
    return text.split()


def eager_llm(rng, prefill):
    norm = words("cast pow mean adds rsqrt mul cast mul")
    rotary = words("transpose mul slice neg slice concat mul add")
    attention = words("ones triu flash") if prefill else words("concat concat incre")
    layer = [*norm, *["addmm"] * 3, *rotary * 2, *attention, *words("transpose matmul add")]
    layer += [*norm, *words("matmul silu matmul mul matmul add")]
    prologue = words("embedding range cast cast bmm concat cos muls sin muls cast")
    sampler = rng.choice(["", "argmax", "slice cast softmax topk multinomial equal any"])
    return [*prologue, *layer * rng.randint(2, 8), *norm, "matmul", *words(sampler)]


def fused_llm(rng, prefill):
    attention = words("flash slice") if prefill else ["paged"]
    layer = [*words("addnorm matmul split rope cache"), *attention, "matmul"]
    layer += words("addnorm matmul swiglu matmul")
    prologue = rng.choice(["gather", "cast index gather", "fill cast gather norm"])
    prologue = words(prologue) + words("cumsum mask") * prefill * rng.randint(0, 1)
    sampler = rng.choice(["argmax", "cast div softmax exponential div argmax"])
    return [*prologue, *layer * rng.randint(4, 28), "addnorm", "matmul", *words(sampler)]


def experts(rng, _):
    expert = words("nonzero index matmul silu matmul mul matmul indexadd")
    layer = words("norm matmul rope flash matmul add norm matmul softmax topk")
    layer += [*expert * rng.choice([4, 8]), "add"]
    return [*words("embedding range cos"), *layer * rng.randint(2, 8), *words("norm matmul argmax")]


def training(rng, _):
    layers = rng.randint(2, 8)
    forward = words("layernorm addmm transpose flash addmm dropout add layernorm addmm gelu addmm")
    backward = words("matmul matmul sum gelugrad matmul matmul layernormgrad add dropoutgrad")
    backward += words("matmul flashgrad transpose matmul sum layernormgrad add")
    update = words(rng.choice(["adamw", "muls lerp addcmul sqrt div adds addcdiv"]))
    return [
        *words("embedding add"),
        *forward * layers,
        *words("layernorm matmul logsoftmax nll ones nllgrad logsoftmaxgrad"),
        *backward * layers,
        *words("embeddinggrad") + words("lpnorm stack clamp") * rng.randint(0, 1),
        *update * (layers * rng.randint(1, 4) + 1),
    ]


def vision(rng, _):
    block = words("conv bn relu") * rng.randint(1, 2) + words("conv bn add relu")
    ops = words("transdata conv bn relu maxpool")
    for _ in range(4):
        ops += [*words("conv bn"), *block * rng.randint(2, 6)]
    return ops + words("avgpool addmm") + words("softmax topk") * rng.randint(0, 1)


def graph(rng, _):
    return [f"node{index}" for index in range(rng.randint(10, 200))]


def script(rng, _):
    """A hand-written function: few names, used again in no order."""
    return [f"op{rng.randrange(16)}" for _ in range(rng.randint(10, 60))]


def kernels(rng, _):
    return words("kernel reduce copy")[: rng.randint(1, 3)]


MODELS = (eager_llm, fused_llm, experts, training, vision, graph, script, kernels)
DISTURBANCES = ("warm-up", "cut", "prefill", "differing", "streams", "stalls", "logging")


@dataclass
class Recording:
    ops: tuple
    """The arguments of `find_passes`."""
    whole: set
    """The first op of each whole pass."""
    starts: set
    """Those, and the first op of a pass that is cut short."""


def record(model, disturbances, seed, passes=None, real_pass=None):
    """Run a model. "no gap" keeps the device busy; "early sync" puts the wait inside the pass.

    `real_pass` gives each op's name, duration and the host time before it, in place of a model.
    """
    rng = random.Random(seed)
    if real_pass is None:
        usual, prefill = (model(random.Random(seed), kind) for kind in (False, True))
        scale = rng.choice([4_000, 20_000, 100_000])
        launch = 1_000 if "no gap" in disturbances else 15_000
        cost = {
            name: (scale * rng.lognormvariate(0, 0.8), launch * rng.lognormvariate(0, 0.5))
            for name in sorted({*usual, *prefill})
        }
        usual, prefill = ([(name, *cost[name]) for name in ops] for ops in (usual, prefill))
    else:
        usual = prefill = [
            (name, took, 0 if "no gap" in disturbances else host) for name, took, host in real_pass
        ]
    if "streams" in disturbances and len(usual) > 3:
        every = rng.randint(4, max(len(usual) // 4, 5))
        usual, prefill = (_with_side_work(ops, every, seed) for ops in (usual, prefill))

    program = []
    if "warm-up" in disturbances:
        setup = [rng.choice(words("zeros normal copy cast")) for _ in range(rng.randint(2, 40))]
        program.append((False, [(name, 5_000, 60_000) for name in setup]))
    log_every = rng.randint(4, 10)
    for number in range(passes or rng.randint(6, 24)):
        ops = list(usual)
        if "prefill" in disturbances and (number == 0 or rng.random() < 0.15):
            ops = [(name, 4 * took, host) for name, took, host in prefill]
        if "warm-up" in disturbances and number == 0:
            ops = [(name, 1.5 * took, host * rng.choice([1, 3, 30])) for name, took, host in ops]
            for _ in range(len(ops) // 20):
                ops.insert(rng.randrange(1, len(ops)), ("zeros", 5_000, 15_000))
        if "differing" in disturbances and len(ops) > 3:
            for _ in range(rng.randint(0, min(1 + len(ops) // 30, 4))):
                at, stray = rng.randrange(len(ops)), rng.choice([*usual[:9], ("stray", 5e3, 0)])
                ops[at : at + rng.randint(0, 1)] = [stray] * rng.randint(0, 1)
        if "logging" in disturbances and len(ops) > 3 and number % log_every == log_every - 1:
            ops += [(name, 3_000, 0) for name in words("abs max isnan")]
        program.append((True, ops))
    rows = sorted(_run(program, disturbances, rng, real_pass is None))
    return _recording(rows, program, "cut" in disturbances, rng)


def _with_side_work(ops, every, seed):
    """Collectives and copies that run beside the main stream."""
    rng, ops = random.Random(seed), list(ops)
    for at in range(len(ops) - 1, 1, -every):
        ops.insert(at, (rng.choice(["1:allreduce", "2:prefetch"]), 2 * ops[at][1], ops[at][2]))
    return ops


def _run(program, disturbances, rng, waits):
    """Yield each op's start, end, name, stream and part of the program."""
    host, free = 0.0, [0.0, 0.0, 0.0]
    python_ns = rng.choice([150_000, 500_000, 3_000_000]) * waits
    for part, (_, ops) in enumerate(program):
        sync_at = len(ops) * 4 // 5 if "early sync" in disturbances else 0
        for place, (name, took, launch) in enumerate(ops):
            if place == sync_at and "no gap" not in disturbances:
                host = max(host, *free) + python_ns * rng.uniform(0.7, 1.5)
            host += launch * rng.uniform(0.7, 1.4) * ("no gap" not in disturbances)
            if "stalls" in disturbances and rng.random() < 0.2 / max(len(ops), 10):
                host = max(host, *free) + rng.uniform(2e5, 2e7)
            stream = int(name[0]) if name[1:2] == ":" else 0
            start = max(host, free[stream], free[0]) + rng.uniform(20, 60)
            if stream:  # it waits for an event, so its place among the main stream's ops varies
                start += took * rng.random()
            free[stream] = start + took * rng.uniform(0.9, 1.1)
            yield int(start), int(free[stream]), name, stream, part


def _recording(rows, program, is_cut, rng):
    start, end, names, streams, parts = map(np.array, zip(*rows, strict=True))
    heads = np.unique(parts, return_index=True)[1].tolist()
    spans = [
        span
        for span, (is_pass, _) in zip(pairwise([*heads, len(rows)]), program, strict=True)
        if is_pass
    ]
    low, high = (rng.randrange(*spans[0]), rng.randrange(*spans[-1]) + 1) if is_cut else (0, None)
    tokens = np.unique(names, return_inverse=True)[1].astype(np.int32)
    ops = tuple(column[low:high] for column in (tokens, streams.astype(np.int32), start, end))
    spans = [(first - low, stop - low) for first, stop in spans if first >= low]
    whole = {first for first, stop in spans if stop <= len(ops[0])}
    return Recording(ops, whole, {first for first, _ in spans})
