"""What the store already knows of the sources that were found."""

from pipeline.errors import PipelineError
from pipeline.ingestion.discover import Source
from pipeline.ingestion.kinds import FOLDER_KIND, identify
from pipeline.store.folder import Store
from pipeline.store.manifest import Manifest, digest_of
from pipeline.store.receipts import Contents, read_receipt


class Known:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.captures: dict[str, Manifest] = {}
        self._by_stamp: dict[str, str] = {}
        self._files_by_path: dict[str, Manifest] = {}
        self._folders = {key: folders[-1] for key, folders in store.generations().items()}
        manifests = store.manifests(skips_damaged=True)
        for manifest in sorted(manifests, key=lambda each: each.capture["start_ns"]):
            self.learn(manifest)

    def learn(self, manifest: Manifest) -> None:
        self.captures[manifest.capture_id] = manifest
        self._folders[manifest.capture_id] = manifest.folder
        self._by_stamp[manifest.input_stamp] = manifest.capture_id
        if manifest.capture["kind"] != FOLDER_KIND:
            self._files_by_path[manifest.capture["path"]] = manifest

    def next_generation(self, capture_id: str) -> int:
        """A folder counts although its manifest is damaged."""
        return int(self._folders[capture_id].suffix[1:]) + 1 if capture_id in self._folders else 1

    def sound(self, capture_id: str) -> Manifest | None:
        """The stored capture, unless one of its files is lost or cut."""
        stored = self.captures.get(capture_id)
        return None if stored is None or stored.damaged_files(reads_contents=False) else stored

    def recall(self, source: Source) -> Contents | None:
        """The captures in a source that has not changed since all of them were stored."""
        if capture_id := self._by_stamp.get(source.stamp):
            contents: Contents | None = {source.shown_path: capture_id}
        else:
            contents = read_receipt(self._store, source.path, source.stamp)
        return (
            contents if contents is not None and all(map(self.sound, contents.values())) else None
        )

    def identify(self, source: Source) -> tuple[str, str] | None:
        """The kind and the capture id, or None for a file with nothing of ours in it."""
        if source.is_folder and self._store.root.is_relative_to(source.path):
            raise PipelineError(
                f"The store {self._store.root} would lie inside the capture {source.path}, "
                "which is never written to. Choose another folder with --store."
            )
        identity = identify(source)
        earlier = self._files_by_path.get(source.shown_path)
        if identity and earlier and identity[1] not in self.captures:
            # A dump or log that has only grown is the same capture, although its bytes differ.
            size, digest = earlier.input_head
            if digest_of([source.path], size) == digest:
                return identity[0], earlier.capture_id
        return identity
