"""lpmFreqConv.data and lpmInfoConv.data: when the AI cores changed their clock."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.columnar.column import Ints
from pipeline.formats.layout import layout
from pipeline.formats.msprof.metadata import Device
from pipeline.formats.msprof.slices import DAMAGED_RECORDS, DataFolder
from pipeline.formats.msprof.unframed import read_unframed

OLD_KIND, KIND = "lpmFreqConv.data", "lpmInfoConv.data"
_SLOT_COUNT = 55
_CHANGE = layout(16, time=(0, "<i8"), mhz=(8, "<u4"))
CLOCK_CHANGES = layout(888, count=(0, "<u4"), subject=(4, "<u4"), slots=(8, (_CHANGE, _SLOT_COUNT)))
_FREQUENCY = 0
"""The other subjects are voltages."""
FASTEST_MHZ = 9000


class CoreClock(NamedTuple):
    change_ticks: Ints
    mhz: NDArray[np.float64]
    """The nominal rate, and then the rate from each change on; NaN where it is not known."""

    @staticmethod
    def read(folder: DataFolder, device: Device, is_logged: bool) -> "CoreClock":
        ticks, rates = [np.empty(0, np.int64)], [np.empty(0, np.uint32)]
        for kind in (OLD_KIND, KIND) if is_logged else ():
            for records in read_unframed(folder, kind, CLOCK_CHANGES):
                count, slots = records["count"][:, None], records["slots"]
                is_used = np.arange(_SLOT_COUNT) < count
                if kind == KIND:
                    is_used &= records["subject"][:, None] == _FREQUENCY
                is_impossible = (slots["mhz"] > FASTEST_MHZ) | (slots["time"] <= 0)
                is_damaged = (count == 0) | (count > _SLOT_COUNT) | is_used & is_impossible
                folder.report(DAMAGED_RECORDS, int(is_damaged.any(axis=1).sum()), kind)
                ticks.append(slots["time"][is_used])
                rates.append(slots["mhz"][is_used])
        tick, rate = np.concatenate(ticks), np.concatenate(rates)
        if folder.is_damaged(KIND) or folder.is_damaged(OLD_KIND):
            # With a change lost, the rate before it would be believed for too long.
            return CoreClock(tick[:0], np.array([np.nan]))
        if not rate.all():  # The driver could not read the rate.
            tick, rate = tick[:0], rate[:0]
        order = np.argsort(tick, kind="stable")
        nominal = device.hardware.hertz("aic_frequency") / 1e6 or np.nan
        return CoreClock(tick[order], np.append(nominal, rate[order]))

    def mhz_at(self, ticks: Ints) -> NDArray[np.float64]:
        return self.mhz[np.searchsorted(self.change_ticks, ticks, "right")]
