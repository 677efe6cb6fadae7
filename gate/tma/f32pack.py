"""Truth as f32pack."""

from pathlib import Path
from typing import TypeVar

import msgspec
import numpy as np

from gate.errors import GateError
from gate.formats.pack import MAGIC, Pack
from gate.tma import ndjson
from gate.tma.scenario import SAMPLE_VALUES, Contents, Header, Scenario

T = TypeVar("T")
_HEADER, _SCENARIO = msgspec.json.Decoder(Header), msgspec.json.Decoder(Scenario)


def read(path: Path) -> Contents:
    data = path.read_bytes()
    ndjson.refuse_lfs_pointer(path, data)
    if not data.startswith(MAGIC):
        raise GateError(f"{path} does not start with TMAPACK, so it is not an f32pack. Name a truth file with --truth.")
    pack = Pack(path, data)

    def decode(decoder: "msgspec.json.Decoder[T]", text: bytes, name: str) -> T:
        if len(text) > ndjson.LINE_LIMIT:
            raise pack.damaged(f"{name} claims {len(text):,} bytes of JSON, which is too many")
        return ndjson.decode(decoder, text, path, name)

    header = decode(_HEADER, pack.header, "the header")
    scenarios, starts = [], []
    for name, text, samples, values in pack.blocks():
        scenario = decode(_SCENARIO, text, name)
        if samples != scenario.samples or len(values) != 4 * SAMPLE_VALUES * samples:
            raise pack.damaged(
                f"{name} gives {samples:,} samples, its metadata {scenario.samples:,}, in {len(values):,} bytes"
            )
        scenarios.append(scenario)
        starts.append(values.start // 4)
    return Contents(header, scenarios, np.frombuffer(data, "<f4", len(data) // 4), starts)
