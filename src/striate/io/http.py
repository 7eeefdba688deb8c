"""HTTP requests that return all that was asked for, or fail."""

import re
from typing import NamedTuple

import requests
from requests.adapters import HTTPAdapter
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random_exponential

from striate.errors import InputError

CONNECTIONS = 16
TIMEOUT = 30.0  # seconds without a byte
ATTEMPTS = 8
FIRST_WAIT = 0.5  # seconds at most; it doubles with each attempt


class Version(NamedTuple):
    """What tells that two ranges come from the same file."""

    size: int
    etag: str | None


class Client:
    """Raises FileNotFoundError for a file that the server lacks, else InputError."""

    def __init__(self) -> None:
        self._session = requests.Session()
        self._session.headers["Accept-Encoding"] = "identity"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=CONNECTIONS))

    def get(self, url: str) -> bytes:
        return self._request(url, {}).content

    def get_range(self, url: str, start: int, stop: int) -> tuple[bytes, Version]:
        """The bytes from `start` up to `stop`, or up to the end of a shorter file."""
        response = self._request(url, {"Range": f"bytes={start}-{stop - 1}"})
        sent = re.fullmatch(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
        if (
            not sent
            or int(sent[1]) != start
            or len(response.content) != min(stop, int(sent[2])) - start
        ):
            raise InputError(f"{url} came with other bytes than were asked for. Use a local copy.")
        return response.content, Version(int(sent[2]), response.headers.get("ETag"))

    def _request(self, url: str, headers: dict[str, str]) -> requests.Response:
        retrying = Retrying(
            retry=retry_if_exception_type(requests.RequestException),
            stop=stop_after_attempt(ATTEMPTS),
            wait=wait_random_exponential(FIRST_WAIT),
            reraise=True,
        )
        try:
            return retrying(self._attempt, url, headers)
        except requests.RequestException as error:
            raise InputError(
                f"{url} could not be fetched in {ATTEMPTS} attempts ({error}). Check `root` and "
                "the connection, then run again: what has been fetched is kept."
            ) from error

    def _attempt(self, url: str, headers: dict[str, str]) -> requests.Response:
        # Streamed, so that a server that ignores the range does not get to send a gigabyte.
        with self._session.get(url, headers=headers, stream=True, timeout=TIMEOUT) as response:
            status = response.status_code
            if status == 404:
                raise FileNotFoundError(url)
            if status == 416:
                raise InputError(f"{url} is cut short. Replace it with a whole copy of NSD's file.")
            if 400 <= status < 500 and status not in (408, 429):
                raise InputError(f"{url} was refused ({status} {response.reason}). Check `root`.")
            response.raise_for_status()
            if "Range" in headers and status != 206:
                raise InputError(
                    f"The server of {url} ignores range requests. Use one that honours them, or "
                    "set `root` to a local copy."
                )
            _ = response.content  # read here, where a cut connection leads to another attempt
            return response
