from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from pipeline.columnar.arrays import Arrays, concat
from pipeline.columnar.spool import Spool, stretches


@pytest.mark.parametrize("spills", [False, True])
@pytest.mark.parametrize("as_frame", [Arrays.of, pl.DataFrame])
def test_stretches_give_every_row_once_and_release_frees_the_disk(as_frame, spills, tmp_path):
    times = np.random.default_rng(0).integers(0, 500, 4001)
    rows = pl.DataFrame({"is_odd": times % 2 == 1, "low": times.astype(np.uint16), "time": times})
    spool = Spool(tmp_path if spills else None, map(as_frame, rows.iter_slices(701)))
    assert any(tmp_path.iterdir()) == spills
    parts = [spool.between(*each) for each in stretches([spool], rows=1000)]
    assert len(parts) >= 4
    assert all(a["time"].max() < b["time"].min() for a, b in pairwise(parts))
    found = concat(parts)
    found = found.frame() if isinstance(found, Arrays) else found
    assert found.sort("time").equals(rows.sort("time"))
    spool.release()
    assert not any(tmp_path.iterdir())
