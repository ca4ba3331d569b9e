"""What every part of the msprof reader needs to hand."""

from typing import NamedTuple

from pipeline.decoded import Decoded
from pipeline.formats.msprof.host.dictionaries import Dictionaries
from pipeline.formats.msprof.host.header import HostFiles
from pipeline.formats.msprof.metadata import Metadata


class Context(NamedTuple):
    metadata: Metadata
    host: HostFiles
    names: Dictionaries
    decoded: Decoded
