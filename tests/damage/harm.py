"""Ways in which captures get damaged, and a check that a damaged one invents nothing."""

import re
from dataclasses import dataclass

from pipeline.query.session import Session
from pipeline.store.folder import Store
from tests.support import ingest_anyway

RECORD_SIZES = {"api_event": 40, "ts_track": 40, "compact": 64, "stars_soc": 64, "hwts": 64}
RECORD_SIZES |= {"additional": 256, "ffts_profile": 128, "aicore": 128, "aicpu": 256}
RECORD_SIZES |= {"l2_cache": 72, "lpm": 888}


def data_file(capture, pattern):
    """The first slice of a kind, such as "stars_soc". A leading slash anchors the name."""
    return min(each for each in capture.rglob("data/*.slice_*[0-9]") if pattern in f"/{each.name}")


def record_size(path):
    return next((size for kind, size in RECORD_SIZES.items() if kind in path.name), 8)


def rewrite(path, content):
    """Change a file as the collector would have written it, so that its sidecar agrees."""
    path.write_bytes(content)
    path.with_name(f"{path.name}.done").write_text(f"filesize:{len(content)}\n")


def records_of(path, size=None):
    content, size = path.read_bytes(), size or record_size(path)
    return [content[start : start + size] for start in range(0, len(content), size)]


def slices_of(path):
    stream = path.name.rpartition(".slice_")[0]
    found = path.parent.glob(f"{stream}.slice_*[0-9]")
    return sorted(found, key=lambda each: int(each.name.rpartition("_")[2]))


def reslice(path, size):
    """Cut the stream that `path` belongs to into slices of `size` bytes, and return them."""
    content = b"".join(each.read_bytes() for each in slices_of(path))
    for each in slices_of(path):
        remove(each)
    for number, start in enumerate(range(0, len(content), size)):
        rewrite(
            path.with_name(re.sub(r"\d+$", str(number), path.name)), content[start : start + size]
        )
    return slices_of(path)


def remove(path):
    path.unlink()
    path.with_name(f"{path.name}.done").unlink(missing_ok=True)


def cut_tail(path, random):
    content = path.read_bytes()
    path.write_bytes(
        content[: -random.randint(1, random.choice([min(50, len(content)), len(content)]))]
    )


def lose_a_slice(path, random):
    """The first slices age out, or one in the middle is lost. Device slices end anywhere."""
    size = max(1, path.stat().st_size // random.randint(3, 8))
    if path.parent.parent.name == "host":
        size = -(-size // record_size(path)) * record_size(path)
    slices = reslice(path, size)
    if len(slices) < 2:
        cut_tail(slices[0], random)
        return
    lost = random.randrange(len(slices) - 1)
    for each in slices[random.choice([0, lost]) : lost + 1]:
        remove(each)


def lose_records(path, random):
    records = records_of(path)
    first = random.randrange(len(records))
    del records[first : first + random.choice([1, 2, 3, random.randint(1, 100)])]
    path.write_bytes(b"".join(records))


def zero_a_page(path, random):
    content = bytearray(path.read_bytes())
    size = random.choice([512, 4096])
    start = random.randrange(len(content)) // size * size
    content[start : start + size] = bytes(len(content[start : start + size]))
    path.write_bytes(content)


def spoil_magic_numbers(path, random):
    records = records_of(path)
    for index in random.sample(range(len(records)), random.randint(1, -(-len(records) // 4))):
        records[index] = b"\xee" * 4 + records[index][4:]
    path.write_bytes(b"".join(records))


def insert_bytes(path, random):
    content = path.read_bytes()
    place = random.randrange(len(content))
    path.write_bytes(content[:place] + random.randbytes(random.randint(1, 31)) + content[place:])


def lose_the_file(path, random):
    path.unlink()


HARMS = [
    cut_tail,
    lose_a_slice,
    lose_records,
    zero_a_page,
    spoil_magic_numbers,
    insert_bytes,
    lose_the_file,
]

MEASUREMENTS = {
    "ops": "SELECT device_id, start_ns, end_ns FROM ops",
    "api_calls": "SELECT thread_id, start_ns, end_ns FROM api_calls",
    "steps": "SELECT device_id, start_ns, end_ns FROM steps WHERE source != 'inferred'",
    "stamps": "SELECT thread_id, start_ns, end_ns FROM stamps",
    "stamps on the device": """
        SELECT device_id, device_start_ns, device_end_ns FROM stamps WHERE device_id IS NOT NULL""",
    "copies": "SELECT device_id, start_ns, end_ns FROM memory_copies",
    "AI CPU phases": "SELECT * EXCLUDE (capture_id, op_id) FROM ai_cpu_tasks",
    "memory": "SELECT time_ns, address, size_bytes FROM memory_events",
    "counters": """
        UNPIVOT (
            SELECT device_id, start_ns, core,
                COLUMNS('^cycles$|_(ratio|rate|bw)$')::DOUBLE
            FROM counters JOIN ops USING (op_id)
        ) ON COLUMNS(* EXCLUDE (device_id, start_ns, core))""",
    "L2 counters": "SELECT start_ns, requests, victims FROM l2_cache JOIN ops USING (op_id)",
}
"""Damage may take rows from these, but never add or change one."""
DESCRIPTIONS = {
    "ops": "SELECT start_ns, name, op_type, input_shapes, attributes FROM ops",
    # These rest on block counts, in which overwritten bytes cannot be told from true ones.
    "core times": "SELECT start_ns, core, core_ns FROM op_counters",
    **{
        table: f"SELECT * EXCLUDE (capture_id) FROM {table}"
        for table in ("fusions", "memory_copies", "memory_events", "static_memory", "collectives")
    },
}
"""Damage may change these, but not without a warning."""


@dataclass
class Contents:
    measurements: dict
    descriptions: dict
    has_warning: bool


def contents(capture, store):
    """Ingest a capture, and keep what a damaged copy of it is judged by."""
    (outcome,) = ingest_anyway(capture, store).to_dicts()
    assert "bug" not in (outcome["problem"] or ""), outcome["problem"]
    if outcome["status"] == "failed":
        return Contents({}, {}, has_warning=True)
    with Session(Store.existing(store).manifests()) as session:
        measurements, descriptions = (
            {name: set(session.rows(query).rows()) for name, query in queries.items()}
            for queries in (MEASUREMENTS, DESCRIPTIONS)
        )
        unbalanced = session.rows(
            "FROM steps WHERE compute_ns + communication_ns - overlap_ns + idle_ns != duration_ns"
            " OR least(compute_ns, communication_ns, overlap_ns, idle_ns) < 0"
        )
    assert unbalanced.is_empty()
    has_warning = bool(outcome["warnings"] or outcome["problem"])
    return Contents(measurements, descriptions, has_warning)


def harm_at_random(capture, random):
    """Damage one to three data files, and say how."""
    done = []
    for _ in range(random.choice([1, 1, 1, 2, 3])):
        files = [each for each in sorted(capture.rglob("*.slice_*[0-9]")) if each.stat().st_size]
        (path,) = random.choices(files, [each.stat().st_size ** 0.5 for each in files])
        harm = random.choice(HARMS)
        harm(path, random)
        done.append(f"{harm.__name__} {path.name}")
    return done


def assert_nothing_invented(damaged, sound, story):
    for table, rows in damaged.measurements.items():
        assert not rows - sound.measurements[table], f"{story}: invented {table}"
    if not damaged.has_warning:
        assert damaged.descriptions == sound.descriptions, f"{story}: changed in silence"
        assert damaged.measurements == sound.measurements, f"{story}: lost in silence"
