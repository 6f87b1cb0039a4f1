"""Model files: a zip of one JSON description and some raw arrays. docs/model-files.md defines the format."""

import json
import math
import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from engine import limits, work
from engine.arrays import Floats, LongArray
from engine.data.dataset import Data, encode
from engine.data.feature import Feature
from engine.data.folds import Scheme
from engine.files import check_writable, stored_array, stored_record, stored_texts, write_atomically
from engine.machine import require_memory
from engine.messages import InputError, Note, warning
from engine.metrics import MSE, prepared
from engine.models.base import Model, Predictor
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.log_target import LogTarget
from engine.models.registry import FAMILIES
from engine.studies.audit.checks import audit
from engine.studies.drift import Drift
from engine.studies.explanation import Explanation
from engine.studies.inspection.classification import THRESHOLD
from engine.studies.inspection.held_out import HeldOut
from engine.studies.inspection.intervals import Intervals
from engine.studies.model_card import ModelCard, model_card

FORMAT = 2
INDEX = "regtui.json"
INDEX_BYTES = 100_000_000
DTYPES = ("|b1", "<i4", "<i8", "<f8")
PIECE_BYTES = 4_000_000
MEMORY_PER_BYTE = 3
"""While a model is opened, its arrays are held both as the file has them and as the predictor needs them."""
Stored = np.ndarray | LongArray


@dataclass(frozen=True, eq=False)
class SavedModel:
    predictor: Predictor
    target: str
    classes: tuple[str, ...]
    description: str
    ranges: Floats
    """The lowest value of each feature in training, above the highest."""
    card: ModelCard | None
    outcome: Feature
    """How the target's column was read."""

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.predictor.features

    def predict(self, X: Any) -> Floats:
        return self.predictor.predict(X)

    def required_card(self, purpose: str) -> ModelCard:
        if self.card is None:
            raise InputError(
                f"This model holds no record of its validation, which {purpose} needs: it is in format 1, or had too "
                "few rows. Refit it, and save it again."
            )
        return self.card

    def interval(self, X: Any, level: float = 0.9) -> tuple[Floats, Floats]:
        """The low and high ends, which hold the target with that probability."""
        rows = encode(X, self.features)[0]
        return self.intervals.around(self.predict(rows), rows, level)

    @property
    def intervals(self) -> Intervals:
        if self.classes or (intervals := self.required_card("--interval").intervals) is None:
            raise InputError("--interval is for a numeric target. For two classes, the prediction is a probability.")
        return intervals

    def checked_threshold(self, threshold: float | None) -> float | None:
        """None for a numeric target."""
        if threshold is not None and not self.classes:
            raise InputError(f"--threshold is for two classes, and {self.target} is a number.")
        return THRESHOLD.check(0.5 if threshold is None else threshold) if self.classes else None

    def coded_targets(self, y: Floats) -> Floats:
        """Where the classes are two numbers, as 0 and 1."""
        if not self.classes or self.outcome.levels:
            return y
        first, second = map(float, self.classes)
        if len(others := y[(y != first) & (y != second) & ~np.isnan(y)]):
            raise InputError(f"{self.target!r} was {first:g} or {second:g} in training, but here holds {others[0]:g}.")
        return np.where(np.isnan(y), np.nan, y == second)

    def explanation(self) -> Explanation:
        card = self.required_card("explain")
        return Explanation(
            model=self.description,
            source=card.source,
            target=self.target,
            classes=self.classes,
            rows=card.rows,
            validation=card.validation,
            inputs=self.features,
            errors=card.errors,
            baseline=card.baseline,
            drivers=card.drivers,
            spots=card.spots,
            notes=tuple(warning("in-training", message) for message in card.warnings),
        )

    def range_notes(self, X: Any) -> tuple[Note, ...]:
        """A note for each number or date that some rows take beyond what training saw."""
        drift = self.drift()
        drift.add(encode(X, self.features)[0])
        return drift.outside()

    def drift(self) -> Drift:
        return Drift(self.features, self.ranges, self.card)


def _is_number(text: str) -> bool:
    return bool(re.fullmatch(r"-?\d+(\.\d+)?(e[-+]\d+)?", text))


def save(
    predictor: Predictor,
    data: Data,
    path: str | Path,
    inputs: Iterable[str | Path] = (),
    description: str = "",
    *,
    cv: Scheme = None,
    seed: int = 0,
    held_out: HeldOut | None = None,
) -> tuple[Note, ...]:
    """`data` is what the predictor was fitted to. The file is written atomically, and is never one of `inputs`.

    The model is validated, for its intervals and its promise. `held_out` spares that work, where it has been done.
    """
    check_writable(path, inputs := list(inputs))
    arrays, kinds, model = list[Stored](), set[type[Predictor]](), predictor.fitted_as
    packed, data = _packed(predictor, arrays, kinds), prepared(data, MSE)
    with work.session():
        is_own = model is not None and data.features == predictor.features
        card = model and is_own and model_card(model, predictor, audit(data), cv, seed, held_out)
    ranges = np.nan_to_num([np.fmin.reduce(data.X), np.fmax.reduce(data.X)])
    index = {
        "format": FORMAT,
        "description": description or (model.describe() if model else ""),
        "target": data.target,
        "classes": data.classes,
        "features": [feature.state() for feature in predictor.features],
        "ranges": _packed(ranges, arrays, kinds),
        "model": packed,
        "outcome": data.outcome and data.outcome.state(),
        "card": _packed(_if_storable(card or None), arrays, kinds),
    }
    text = json.dumps(index).encode()
    _require_size(len(text))

    def write(file: BinaryIO) -> None:
        # A ZipInfo has a fixed date, so the same model always gives the same bytes.
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(zipfile.ZipInfo(INDEX), text)
            for number, array in enumerate(arrays):
                _write_array(archive, f"arrays/{number}", array)

    write_atomically(path, write, inputs)
    holds_rows = warning("holds-rows", f"{path} contains the training rows. Share it only as you would the data.")
    return (holds_rows,) * any(kind.holds_rows for kind in kinds)


def _write_array(archive: zipfile.ZipFile, name: str, array: Stored) -> None:
    member = zipfile.ZipInfo(name)
    member.file_size = math.prod(array.shape) * array.dtype.itemsize  # It tells zipfile when 64-bit sizes are needed.
    pieces: Iterable[np.ndarray]
    if isinstance(array, LongArray):
        pieces = array.pieces()
    else:
        pieces = np.array_split(np.atleast_1d(array), 1 + array.nbytes // PIECE_BYTES)
    with archive.open(member, "w") as stream:
        for piece in pieces:
            work.checkpoint()
            stream.write(piece.astype(array.dtype.newbyteorder("<"), copy=False).tobytes())


def _if_storable(card: ModelCard | None) -> ModelCard | None:
    """One with a figure that overflowed would have the whole file refused as damaged."""
    try:
        stored_record(ModelCard | None, card and asdict(card))
    except ValueError:
        return None
    return card


def _packed(value: Any, arrays: list[Stored], kinds: set[type[Predictor]]) -> Any:
    """A value in JSON's terms. Its arrays move to the list, and its kinds of predictor are added to the set."""
    if isinstance(value, Predictor):
        kinds.add(type(value))
        return {"$kind": value.kind, "state": _packed(value.state(), arrays, kinds)}
    if isinstance(value, np.ndarray | LongArray):
        if (dtype := value.dtype.newbyteorder("<").str) not in DTYPES:
            raise TypeError(f"Model files hold no arrays of {value.dtype}.")
        arrays.append(value)
        return {"$array": len(arrays) - 1, "dtype": dtype, "shape": value.shape}
    if is_dataclass(value):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    if isinstance(value, Mapping):
        return {key: _packed(item, arrays, kinds) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_packed(item, arrays, kinds) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _require_size(index_bytes: int) -> None:
    limits.require(index_bytes, INDEX_BYTES, "bytes of names and levels in a model file")


def is_model_file(path: str | Path) -> bool:
    if not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        start = file.read(30 + len(INDEX))  # A zip begins with 30 bytes and the name of its first member.
    return start.startswith(b"PK") and start.endswith(INDEX.encode())


def load_model(path: str | Path) -> SavedModel:
    path = Path(path)
    try:
        if not path.is_file():
            raise InputError(f"{path} is not a model file." if path.exists() else f"There is no file {path}.")
        if not is_model_file(path):
            raise InputError(f"{path} is not a regtui model file. Make one with regtui fit --save.")
        require_memory(MEMORY_PER_BYTE * path.stat().st_size, f"Opening {path}", "Fit a smaller model.")
        with path.open("rb") as file:
            return _read(file, path)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def _read(file: BinaryIO, path: Path) -> SavedModel:
    try:
        with zipfile.ZipFile(file) as archive, work.session(), np.errstate(all="ignore"):
            members = {member.filename: member for member in archive.infolist()}
            # Nothing is compressed, so nothing can unpack to more than the file itself.
            size = sum(max(member.file_size, member.compress_size) for member in members.values())
            if size > path.stat().st_size or any(member.compress_type for member in members.values()):
                raise ValueError("it unpacks to more than its own size")
            _require_size(members[INDEX].file_size)
            index = json.loads(archive.read(members.pop(INDEX)))
            if type(version := index["format"]) is not int or version < 1:
                raise ValueError("its format is unknown")
            if version <= FORMAT:
                return _Reader(archive, members, index).saved_model()
    except MemoryError:
        raise InputError(f"There is not enough memory to open {path}.") from None
    except Exception as error:  # The zip reader, the JSON parser and NumPy each fail in many ways of their own.
        cause = f" ({str(error)[:200].rstrip('.')})" if type(error) in (ValueError, InputError) else ""
        raise InputError(f"{path} is damaged{cause}. Copy it again, or fit and save the model anew.") from None
    raise InputError(f"{path} is in format {version}, and this regtui reads up to format {FORMAT}. Upgrade regtui.")


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, unread: dict[str, zipfile.ZipInfo], index: Any) -> None:
        self._archive, self._unread, self._index = archive, unread, index
        families: list[type[Model]] = [*FAMILIES.values(), Bagged, Average, LogTarget]
        self._kinds = {family.predictor.kind: family.predictor for family in families}
        limits.require(len(index["features"]), limits.COLUMNS, "features")
        self._features = tuple(Feature.restore(stored, index["format"]) for stored in index["features"])
        own = {feature.name for feature in self._features if not feature.source}
        if any(feature.column not in own for feature in self._features):
            raise ValueError("a derived feature has no source")

    def saved_model(self) -> SavedModel:
        index, width = self._index, len(self._features)
        target, description = stored_texts([index["target"], index["description"]])
        classes, predictor = stored_texts(index["classes"]), self._unpacked(index["model"])
        ranges = stored_array(self._unpacked(index["ranges"]), np.float64, 2, width)
        # One trial prediction finds parts that do not fit together now, rather than in the middle of a user's table.
        if not width or len(classes) not in (0, 2) or predictor.evaluate(ranges[:1]).shape != (1,):
            raise ValueError("its parts do not fit together")
        if card := stored_record(ModelCard | None, self._unpacked(index.get("card"))):
            card.check(self._features)
        outcome = Feature.restore(index["outcome"], FORMAT) if index.get("outcome") else None
        if outcome is None:
            levels = () if all(map(_is_number, classes)) else classes
            outcome = Feature(target, "category" if levels else "number", levels, legacy=index["format"] == 1)
        return SavedModel(predictor, target, classes, description, ranges, card, outcome)

    def _unpacked(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._unpacked(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "$kind" in value:
            state = self._unpacked(value["state"])
            if self._index["format"] == 1:
                state["indicated"] = []  # Format 1 had no indicators of missing values.
            return self._kinds[value["$kind"]].restore(state, self._features)
        if "$array" in value:
            return self._array(value["$array"], value["dtype"], value["shape"])
        return {key: self._unpacked(item) for key, item in value.items()}

    def _array(self, number: int, dtype: str, shape: list[int]) -> np.ndarray:
        # Each member is read only once, or a small file could name one until memory ran out.
        member = self._unread.pop(f"arrays/{number}")
        if dtype not in DTYPES or not all(type(side) is int and 0 <= side <= 2**40 for side in shape):
            raise ValueError("an array's type or shape is unknown")
        raw = np.empty(member.file_size, np.uint8)
        with self._archive.open(member) as stream:
            for piece in np.array_split(raw, 1 + len(raw) // PIECE_BYTES):
                work.checkpoint()
                piece[:] = np.frombuffer(stream.read(len(piece)), np.uint8).reshape(piece.shape)
        stored = raw.view("u1" if dtype == "|b1" else dtype).reshape(shape)
        return stored.astype(np.dtype(dtype).newbyteorder("="), copy=False)
