"""Seeded op sequences with known passes, under any mix of disturbances."""

import numpy as np

KINDS = ("eager", "graph", "training", "small vocabulary")
DISTURBANCES = (
    "warm-up",
    "partial",
    "prefill",
    "noise",
    "periodic",
    "streams",
    "no gaps",
    "stalls",
)


def timed(tokens, gaps, durations=10_000, streams=0):
    """The arguments of find_passes for ops that run one after another."""
    tokens = np.asarray(tokens, np.int32)
    durations = np.broadcast_to(durations, tokens.shape).astype(np.int64)
    end = np.cumsum(durations + np.asarray(gaps, np.int64)) + 1_700_000_000 * 10**9
    return tokens, np.broadcast_to(streams, tokens.shape).astype(np.int32), end - durations, end


def model(rng, kind):
    """The tokens of a decode pass and of a prefill pass."""

    def draw(low, high, fewest, most):
        return rng.integers(low, high, rng.integers(fewest, most + 1)).tolist()

    layers, layer = int(rng.integers(3, 25)), draw(0, 20, 6, 30)
    head, tail = [100, *draw(15, 40, 1, 6)], [*draw(15, 40, 1, 6), 101, 102]
    if kind == "small vocabulary":
        head, tail = draw(0, 20, 4, 8), draw(0, 20, 4, 8)
    swapped = set(rng.choice(layer, 2).tolist())
    longer = [t + 200 if t in swapped else t for t in layer] + draw(220, 230, 0, len(layer) // 2)
    passes = []
    for block in (layer, longer):
        body = block * layers
        if kind == "graph":
            body = [
                10_000 + i * 1000 + j * 2 + (t >= 200)
                for i in range(layers)
                for j, t in enumerate(block)
            ]
        if kind == "training":
            body += [103] + [t + 300 for t in layer[::-1]] * layers + [104, 105] * layers
        passes.append(head + body + tail)
    return passes


def workload(seed, kind, disturbances=()):
    """The arguments of find_passes, and the first op of each whole pass."""
    rng = np.random.default_rng(seed)
    decode, prefill = model(rng, kind)
    count = int(rng.choice([2, 3, 5, 10, 20, 40])) + 2 * ("partial" in disturbances)
    every, extra = rng.integers(2, 9), rng.integers(400, 410, rng.integers(1, 12)).tolist()
    passes = []
    for index in range(count):
        is_prefill = "prefill" in disturbances and (index == 0 or rng.random() < 0.2)
        ops = list(prefill if is_prefill else decode)
        for _ in range(rng.integers(0, 2 + len(ops) // 50) if "noise" in disturbances else 0):
            at = rng.integers(len(ops))
            stray = rng.choice([rng.integers(40), rng.integers(500, 520)])
            ops[at : at + rng.integers(2)] = [stray] * rng.integers(2)
        passes.append(ops + extra * bool("periodic" in disturbances and index % every == every - 1))
    if "partial" in disturbances:
        passes[0] = passes[0][rng.integers(3, len(decode) - 3) :]
        passes[-1] = passes[-1][: rng.integers(3, len(decode) - 3)]
    warm_up = []
    if "warm-up" in disturbances:
        warm_up = rng.choice([*range(10), *range(600, 630)], rng.integers(5, len(decode))).tolist()

    starts = np.cumsum([len(warm_up), *map(len, passes)])[:-1]
    tokens = np.concatenate([warm_up, *passes]).astype(np.int32)
    gaps = rng.exponential(2000, len(tokens))
    if "no gaps" not in disturbances:
        gaps[starts] += rng.uniform(0.5, 1.5, count) * rng.choice([50_000, 500_000])
    if "stalls" in disturbances:
        gaps[rng.integers(len(tokens), size=1 + count // 10)] += 5_000_000
    streams = np.zeros(len(tokens), np.int32)
    if "streams" in disturbances:
        streams = np.where(tokens % 4 == 3, 1 + tokens // 4 % 2, 0)
        drift = np.arange(len(tokens)) + (streams > 0) * rng.uniform(-4, 4, len(tokens))
        order = np.lexsort((drift, np.searchsorted(starts, np.arange(len(tokens)), side="right")))
        tokens, streams = tokens[order], streams[order]
    ops = timed(tokens, gaps, rng.integers(5000, 50_000, len(tokens)), streams)
    return ops, starts[1:-1] if "partial" in disturbances else starts
