"""Which of the config's data sets this run has, and which stand in for the missing."""

from collections.abc import Callable
from pathlib import Path

from rocfront.documents import Document, read_json
from rocfront.errors import RocfrontError
from rocfront.study.config import Config
from rocfront.study.data import remote, sources
from rocfront.study.data.catalogue import admit
from rocfront.study.methods import CONTROL


class Availability:
    """`await_downloads` returns only once the download jobs have ended."""

    def __init__(
        self, config: Config, entries: dict[str, Document], await_downloads: Callable[[], object]
    ) -> None:
        self._config, self._entries, self._await_downloads = config, entries, await_downloads
        self._retrying = self._refused = False
        self.fetched = [name for name, entry in entries.items() if "sha256" in entry]

    def source(self, dataset: str) -> str:
        """Return the file in which a download job says where the data came from, or why not."""
        return f"results/{self._config.name}/datasets/{dataset}/source.json"

    def retry(self) -> list[str]:
        """Return the outputs of the failed downloads that may succeed now, and wait for those."""
        self._retrying = True
        return [
            self.source(name)
            for name in self.fetched
            if self._downloaded(name) is False and (sources.may_download() or self._local(name))
        ]

    def datasets(self) -> list[str]:
        """Return the available data sets. It waits only for downloads whose outcome is open."""
        absent = [
            name for name in self.fetched if not (self._local(name) or self._downloaded(name))
        ]
        is_open = self._retrying or None in map(self._downloaded, absent)
        if absent and is_open and sources.may_download():
            self._await_downloads()
        found = [name for name in self.fetched if name not in absent]
        if absent and (self._config.strict or not found):
            notice, self._refused = self.notice(), True
            why = "`strict` is set" if found else "there is no other data set"
            raise RocfrontError(f"{notice} The run stops because {why}.")
        if not found:
            raise RocfrontError("Pima runs only from your own copy. Name it with pima_file.")
        for name in found:
            if "remote" in self._entries[name] and "rows" not in self._entries[name]:
                self._admit(name)
        return found

    def notice(self) -> str:
        """Name the data sets that are known to be missing, with the remedy, unless an error has."""
        titles = ", ".join(
            self._entries[name]["title"] + self._cause(name)
            for name in self.fetched
            if not (self._local(name) or self._downloaded(name) or self._refused)
            and (self._downloaded(name) is False or not sources.may_download())
        )
        return titles and f"These data sets are missing: {titles}. {sources.REMEDY}"

    def stand_in(self, wanted: str) -> str:
        """Return `wanted` if it is available, or else the first data set that is."""
        return wanted if wanted in self.datasets() else self.datasets()[0]

    def traced(self) -> list[str]:
        """Return the data sets of Figures 6 and 7, with stand-ins for the missing."""
        wanted = ["australian", "german"]
        spare = (name for name in self.datasets() if name not in wanted)
        chosen = (name if name in self.datasets() else next(spare, None) for name in wanted)
        return [name for name in chosen if name]

    def origin(self, dataset: str) -> str:
        """Return the data set whose file holds the rows of `dataset`."""
        return self.stand_in(self._config.control.dataset) if dataset == CONTROL else dataset

    def _local(self, name: str) -> bool:
        entry = self._entries[name]
        find = remote.local_copy if "remote" in entry else sources.local_copy
        return name == "wdbc" or find(entry) is not None

    def _admit(self, name: str) -> None:
        entry = self._entries[name]
        path = remote.local_copy(entry) or Path(self.source(name)).with_name("raw")
        remote.verified(path.read_bytes(), entry, str(path))
        admit(name, self._entries, self._config.folds, path)

    def _cause(self, name: str) -> str:
        """Return why a user's download failed, such as an expired link."""
        # An offline run words its notice before the download jobs, and must word it so afterwards.
        tried = "remote" in self._entries[name] and sources.may_download()
        return f" ({read_json(Path(self.source(name)))['missing']})" if tried else ""

    def _downloaded(self, name: str) -> bool | None:
        """Return whether the last download job got the file, or None if there was no such job."""
        path = Path(self.source(name))
        try:
            source = read_json(path)
        except (OSError, ValueError):
            return None
        entry = self._entries[name]
        if "remote" in entry and source.get("wanted") != entry["sha256"]:
            return None
        return "missing" not in source if path.with_name("raw").exists() else None
