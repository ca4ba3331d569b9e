import logging

import pytest

from tests.reports.by_hand import ALL_REDUCE, Call, Op, Stamp, Step, store_capture


@pytest.fixture(scope="session")
def eager(tmp_path_factory):
    """Three user steps. The third has a slow op, a slow collective and a stall in aclrtMalloc."""
    return store_capture(
        tmp_path_factory.mktemp("eager"),
        ops=[
            Op("MatMul", 0, 40, launch=-5),
            Op(ALL_REDUCE, 30, 60, launch=5, stream_id=2),
            Op("Add", 62, 98, launch=10),
            Op("MatMul", 200, 240, launch=195),
            Op(ALL_REDUCE, 230, 260, launch=205, stream_id=2),
            Op("Add", 262, 300, launch=210),
            Op("MatMul", 400, 490, launch=395),
            Op(ALL_REDUCE, 480, 530, launch=405, stream_id=2),
            Op("Add", 630, 668, launch=625),
        ],
        steps=[Step(0, 98), Step(200, 300), Step(400, 668)],
        calls=[
            Call("aclrtSynchronizeStream", 20, 105),
            Call("aclnnAdd", 206, 212),
            Call("aclrtMalloc", 500, 620),
            Call("aclnnAdd", 496, 628, inner=120),
        ],
        stamps=[
            Stamp("pass", -10, 110),
            Stamp("pass", 190, 310),
            Stamp("pass", 390, 670),
            Stamp("project", 392, 410),
            Stamp("add", 495, 629),
            Stamp("allocated", 621),
        ],
    )


@pytest.fixture(scope="session")
def graphs(tmp_path_factory):
    """Two models whose runs overlap on device 0, one that never ran, and one on device 1."""
    return store_capture(
        tmp_path_factory.mktemp("graphs"),
        ops=[
            Op("Conv", 0, 30, model_id=1),
            Op("Relu", 40, 50, model_id=1),
            Op("Gelu", 20, 40, model_id=2, stream_id=2),
            Op("Conv", 100, 160, model_id=1),
            Op("Relu", 160, 170, model_id=1),
            Op("Conv", 0, 5, model_id=1, device_id=1),
        ],
        steps=[
            Step(0, 50, "model", 1),
            Step(20, 44, "model", 2),
            Step(100, 170, "model", 1),
            Step(0, 5, "model", 1, device_id=1),
        ],
        calls=[Call("a", 5, 6), Call("b", 25, 26), Call("c", 70, 71), Call("d", 110, 111)],
        models=[(0, 1, "ocr"), (0, 2, "speech"), (0, 3, "unused"), (1, 1, "ocr")],
    )


@pytest.fixture
def said(caplog):
    """What reports say beside their rows."""
    caplog.set_level(logging.INFO, "pipeline")
    return caplog
