import pytest

from pipeline.diagnostics import Findings
from pipeline.formats.msprof.metadata import read_metadata
from pipeline.formats.msprof.settings import Settings
from pipeline.formats.msprof.switches import read_switches
from tests.support import shared


def metadata_of(name):
    folder = next((shared("captures") / name).rglob("host")).parent
    return read_metadata(folder, Findings())


@pytest.mark.parametrize(
    ("name", "level", "mask", "bits"),
    [
        ("310b-addcmul", 1, 13835058058033629255, [0, 1, 2, 6, 11, 26, 29, 31, 62, 63]),
        ("910b-div-level1", 1, None, [0, 1, 2, 6, 11]),
        ("910b-div-slices", 0, None, [0, 2, 6, 11]),
    ],
)
def test_both_dialects_of_real_captures(name, level, mask, bits):
    switches = read_switches(metadata_of(name))
    assert switches.select("level", "mask").unique().rows() == [(level, mask)]
    assert switches.filter("is_on")["bit"].to_list() == bits


def states(level, **sample):
    metadata = metadata_of("910b-div-slices")
    metadata = metadata._replace(level=level, sample=Settings(metadata.sample.path, sample))
    return dict(read_switches(metadata).select("name", "is_on").rows())


def test_keys_are_not_believed_when_acl_started_the_profiling():
    found = states(0, profMode="aclapi", runtimeApi="off", acl="on")
    assert (found["RUNTIME_API"], found["ACL_API"], found["TASK_TIME"]) == (None, None, False)


def test_the_system_bits_of_a_recorded_mask():
    found = states(0, dataTypeConfig=1 << 35 | 1 << 11 | 1 << 50)
    assert {name for name, is_on in found.items() if is_on} == {
        "HARDWARE_MEMORY", "TASK_TIME_L0", "BIT_50",
    }  # fmt: skip
