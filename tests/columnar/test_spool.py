import numpy as np
import polars as pl
import pytest

from pipeline.columnar.spool import Spool, stretches


@pytest.mark.parametrize("spills", [False, True])
def test_stretches_give_every_row_once_and_release_frees_the_disk(spills, tmp_path):
    times = np.random.default_rng(0).integers(0, 500, 4000)
    frames = pl.DataFrame({"time": times}).iter_slices(700)
    spool = Spool(tmp_path if spills else None, frames)
    assert any(tmp_path.iterdir()) == spills
    parts = [spool.between(*each)["time"].sort() for each in stretches([spool], rows=1000)]
    assert len(parts) >= 4
    assert pl.concat(parts).to_list() == sorted(times)
    spool.release()
    assert not any(tmp_path.iterdir())
