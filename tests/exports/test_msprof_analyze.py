"""The vendor's msprof-analyze reads our database, and gets our totals."""

import os
import shutil
import subprocess

import pytest

import pipeline
from tests.exports.exported import queried

RECIPES = {
    "compute_op_sum": (
        """SELECT Rank, OpType, sum(Count), sum(SumNs)
        FROM ComputeOpPerRankStatsByOpType GROUP BY 1, 2""",
        """SELECT rank, op_type, count(*), sum(duration_ns) FROM captures JOIN
        (FROM ops WHERE NOT is_communication) USING (capture_id) GROUP BY ALL""",
    ),
    "cann_api_sum": (
        "SELECT rank, name, totalCount, totalTimeNs FROM CannApiSumRank",
        """SELECT rank, api_calls.name, count(*), sum(duration_ns)
        FROM captures JOIN api_calls USING (capture_id) GROUP BY ALL""",
    ),
    "hccl_sum": (
        "SELECT Rank, OpType, Count, SumNs FROM HcclPerRankStats",
        """SELECT rank, op_type, count(*), sum(duration_ns)
        FROM captures JOIN collectives USING (capture_id) GROUP BY ALL""",
    ),
    "mstx_sum": (
        """SELECT Rank, count(*), sum(CannDurationNs), sum(DeviceDurationNs)
        FROM MSTXMarkStats GROUP BY 1""",
        """SELECT rank, count(*), sum(duration_ns), sum(device_end_ns - device_start_ns)
        FROM captures JOIN stamps USING (capture_id) WHERE device_id IS NOT NULL GROUP BY ALL""",
    ),
}
"""Each recipe's totals, and ours."""


@pytest.mark.parametrize("recipe", RECIPES)
def test_totals_equal_ours(tmp_path, two_ranks, recipe):
    command = os.environ.get("MSPROF_ANALYZE") or shutil.which("msprof-analyze")
    if not command:
        pytest.skip("needs msprof-analyze on PATH, or its path in MSPROF_ANALYZE")
    pipeline.export("db", output=tmp_path / "db", store=two_ranks)
    done = subprocess.run(
        [command, "cluster", "-m", recipe, "-d", tmp_path / "db", "-o", tmp_path / "out"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=True,
        cwd=tmp_path,
    )
    # It exits 0 even when it fails.
    assert "[ERROR]" not in done.stdout
    theirs, ours = RECIPES[recipe]
    totals = queried(tmp_path / "out/cluster_analysis_output/cluster_analysis.db", theirs)
    assert {row[0] for row in totals} == {0, 1}
    assert sorted(totals) == sorted(pipeline.sql(ours, store=two_ranks).rows())
