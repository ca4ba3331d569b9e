"""The two dictionaries, filled as records refer to names."""

from pathlib import Path

from pipeline.formats.msprof.host.dictionaries import BUILT_IN_TYPES, HASH_KIND, TYPE_KIND
from pipeline.formats.msprof.host.header import ACL_LEVEL
from pipeline.strings import hash_id

_ACL_GROUPS = {"aclmdl": 2, "aclrt": 3, "aclnn": 5, "hcom": 7}
_OTHER_ACL_GROUP = 4


class Names:
    def __init__(self) -> None:
        self._hashes: dict[str, int] = {}
        self._types = {
            (level, name): number
            for level, names in BUILT_IN_TYPES.items()
            for number, name in names.items()
        }

    def hash(self, text: str) -> int:
        if text not in self._hashes:
            self._hashes[text] = hash_id(text)
        return self._hashes[text]

    def type(self, level: int, name: str) -> int:
        """The number of a type. An ACL call gets one when it is first used."""
        if level == ACL_LEVEL:
            groups = (group for prefix, group in _ACL_GROUPS.items() if name.startswith(prefix))
            number = next(groups, _OTHER_ACL_GROUP) << 16 | len(self._types)
            self._types.setdefault((level, name), number)
        return self._types[level, name]

    def write(self, folder: Path) -> None:
        hashes = (f"{number}:{text}\n" for text, number in self._hashes.items())
        types = (f"{level}_{number}:{name}\n" for (level, name), number in self._types.items())
        for kind, lines in ((HASH_KIND, hashes), (TYPE_KIND, types)):
            (folder / f"unaging.{kind}.slice_0").write_text("".join(lines), encoding="utf-8")
