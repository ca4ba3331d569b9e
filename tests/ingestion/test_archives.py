import gzip
import io
import os
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

import pipeline
from pipeline.ingestion import archives, unpacking
from tests.formats.loose_files import record
from tests.ingestion.captures import (
    capture,
    facts,
    failure,
    leftovers,
    packed,
    snapshot,
    statuses,
    tables,
)
from tests.support import shared


def tar_of(path, *members):
    """Each member is a name, and what else its header has."""
    with tarfile.open(path, "w") as tar:
        for name, fields in members:
            header = tarfile.TarInfo(name)
            for field, value in fields.items():
                setattr(header, field, value)
            tar.addfile(header, io.BytesIO(bytes(header.size)))
    return path


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    return capture(tmp_path_factory.mktemp("archives") / "night").parent


@pytest.mark.parametrize(
    ("suffix", "format"),
    [(".tar.gz", "gztar"), (".TGZ", "gztar"), (".tar", "tar"), (".tgz", "tar"), (".zip", "zip")],
)
def test_a_real_capture_in_an_archive_is_as_in_its_folder(tmp_path, store, suffix, format):
    folder = shared("captures/910b-eye-shapes")
    archive = packed(folder, tmp_path / f"v1.2{suffix}", format)
    pipeline.ingest(archive, store=store)
    pipeline.ingest(folder, store=tmp_path / "unpacked")
    assert tables(store) == tables(tmp_path / "unpacked")
    prof = next(folder.rglob("PROF_*")).relative_to(folder.parent)
    assert facts(store, "run", "path") == [("v1.2", f"{archive}/{prof}")]
    assert statuses(folder, store) == ["unchanged"]
    assert not leftovers(store)


def test_archives_in_a_folder_are_one_run_in_however_many_batches(tmp_path, store, monkeypatch):
    monkeypatch.setattr(unpacking, "_BATCH_BYTES", 0)
    (tmp_path / "night").mkdir()
    for rank in range(2):
        packed(capture(tmp_path / "raw", rank=rank), tmp_path / "night" / f"{rank}.tgz")
    capture(tmp_path / "night", rank=2)
    assert statuses(tmp_path / "night", store) == ["stored"] * 3
    assert facts(store, "run", "rank") == [("night", rank) for rank in range(3)]


def test_again_unpacks_nothing_until_the_archive_or_the_store_changes(
    tmp_path, store, night, monkeypatch
):
    archive = packed(night, tmp_path / "night.tgz")
    pipeline.ingest(archive, store=store)
    before = snapshot(store)
    with monkeypatch.context() as patch:
        patch.setattr(unpacking, "unpack", lambda *_: pytest.fail("it was unpacked"))
        assert statuses(archive, store) == ["unchanged"]
        assert snapshot(store) == before
        assert statuses(archive, store, run="other") == ["refiled"]
    shutil.rmtree(next(store.glob("captures/*")))
    assert statuses(archive, store) == ["stored"]
    packed(capture(tmp_path / "next", 1), archive)
    assert statuses(archive, store) == ["stored"]
    assert facts(store, "run") == [("night",), ("night-2",)]


def test_a_broken_capture_in_an_archive_is_named_each_time(tmp_path, store):
    good, bad = capture(tmp_path / "raw"), capture(tmp_path / "raw", 1)
    (bad / "host" / "sample.json").write_text("{")
    archive = packed(good.parent, tmp_path / "a.zip", "zip")
    for _ in range(2):
        assert str(failure(archive, store)).startswith(f"{archive}/raw/{bad.name}/host/sample.json")
    assert statuses(archive / "raw" / good.name, store, force=True) == ["replaced"]
    assert "has nothing" in str(failure(archive / "raw" / "absent", store))


def test_zip_files_from_windows_and_macos(tmp_path, store, night):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as file:
        for path in filter(Path.is_file, night.rglob("*")):
            name = path.relative_to(night)
            file.write(path, str(name).replace("/", "\\"))
            for attributes in ("__MACOSX", "."):
                file.writestr(f"{attributes}/{name.parent}/._{name.name}", b"\0\5\26\7")
    pipeline.ingest(tmp_path / "a.zip", strict=True, store=store)
    assert statuses(night, store) == ["unchanged"]


def test_a_dump_keeps_its_time_and_a_hard_link_its_bytes(tmp_path, store):
    (raw := tmp_path / "raw").mkdir()
    (raw / "a.meta.json").write_bytes(record(1, 100, 200))
    (raw / "b.bin").hardlink_to(raw / "a.meta.json")
    os.utime(raw / "b.bin", (1_700_000_000,) * 2)
    pipeline.ingest(packed(raw, tmp_path / "a.tar", "tar"), store=store)
    assert facts(store, "name", "op_count", "start_ns") == [("b.bin", 1, 1_700_000_000 * 10**9)]


@pytest.mark.parametrize("format", ["gztar", "tar", "zip"])
def test_an_archive_that_is_cut_anywhere_is_refused(tmp_path, store, night, format):
    archive = packed(night, tmp_path / ("a.zip" if format == "zip" else "a.tgz"), format)
    whole = archive.read_bytes()
    end = len(whole.rstrip(b"\0")) if format == "tar" else len(whole)
    for size in (0, 1, 512, 1024, 1536, 1600, end // 2 // 512 * 512, end - 3):
        archive.write_bytes(whole[:size])
        assert str(failure(archive, store)).startswith(f"{archive} is cut short or damaged")
    assert not tables(store)
    assert not leftovers(store)


def test_damage_that_tarfile_passes_over_is_refused(tmp_path, store, night):
    archive = packed(night, tmp_path / "a.tar", "tar")
    whole = archive.read_bytes()
    with tarfile.open(archive) as tar:
        header = tar.getmembers()[-1].offset
    wrong_checksum = gzip.compress(whole)[:-8] + bytes(8)
    blanked = (whole[:header] + filler * 512 + whole[header + 512 :] for filler in (b"\0", b"x"))
    for content in (wrong_checksum, *blanked):
        archive.write_bytes(content)
        assert "cut short or damaged" in str(failure(archive, store))


def test_nothing_is_written_outside_the_folder(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "folder"
    outside.mkdir()
    (outside / "kept").write_text("mine")
    before = snapshot(outside)
    archive = tar_of(
        tmp_path / "a.tar",
        ("link", {"type": tarfile.SYMTYPE, "linkname": str(outside)}),
        ("link/kept", {"size": 1}),
        ("hard", {"type": tarfile.LNKTYPE, "linkname": str(outside / "kept")}),
        ("hard", {"size": 1}),
        ("pipe", {"type": tarfile.FIFOTYPE}),
        (str(outside / "absolute"), {"size": 1}),
        ("../outside/kept", {"size": 1}),
    )
    with pytest.raises(pipeline.PipelineError, match=r"leads out of its folder, \.\./outside/kept"):
        archives.unpack(archive, folder, archives.Allowance.of(0))
    assert snapshot(outside) == before
    assert not any(each.is_symlink() or each.is_fifo() for each in folder.rglob("*"))


def test_links_are_left_out_with_a_warning(tmp_path, store, caplog):
    archive = tar_of(tmp_path / "a.tar", ("latest", {"type": tarfile.SYMTYPE, "linkname": "x"}))
    assert "has nothing" in str(failure(archive, store))
    assert "1 member not unpacked, such as latest" in caplog.text


def test_archives_nest_up_to_a_limit(tmp_path, store, night):
    archive = packed(night, tmp_path / "1.tgz")
    for depth in (2, 3, 4):
        with zipfile.ZipFile(tmp_path / f"{depth}.zip", "w") as outer:
            outer.write(archive, archive.name)
        archive = Path(outer.filename)
    assert statuses(tmp_path / "3.zip", store) == ["stored"]
    assert "4.zip/3.zip/2.zip/1.tgz is nested over 3 archives deep" in str(failure(archive, store))


def test_sizes_past_the_limits_are_refused_from_the_header(tmp_path, store):
    huge, endless_name = tarfile.TarInfo("huge"), tarfile.TarInfo("name")
    huge.size = endless_name.size = 10**12
    endless_name.type = tarfile.GNUTYPE_LONGNAME
    for header, message in (
        (huge, "over 500 times its size"),
        (endless_name, "a header is too long"),
        (tarfile.TarInfo("a/" * 65), "folders over 64 deep"),
    ):
        (tmp_path / "a.tar").write_bytes(header.tobuf(tarfile.GNU_FORMAT) + bytes(1024))
        assert message in str(failure(tmp_path / "a.tar", store))


@pytest.mark.parametrize("format", ["tar", "zip"])
def test_too_many_members_are_refused(tmp_path, night, format):
    archive = packed(night, tmp_path / f"a.{format}", format)
    with pytest.raises(pipeline.PipelineError, match="members"):
        archives.unpack(archive, tmp_path / "out", archives.Allowance(10**9, members=5))
