"""Model files, and the safe writing of any file."""

import errno
import json
import os
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from engine import storage
from engine.data.dataset import Data
from engine.data.feature import Feature
from engine.files import check_writable, write_atomically
from engine.messages import InputError
from engine.models.ensembles.average import Average
from engine.models.ensembles.bagging import Bagged
from engine.models.linear import Linear
from engine.models.neighbors import Neighbors
from engine.models.trees import Forest, Tree
from engine.storage import INDEX, load_model, save

ALTERATIONS = 120
FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
FEATURES = (
    Feature("größe", spelling=","),
    Feature("city", "category", ("Oslo", "Rome", "Wien")),
    Feature("day", "date"),
)
MODELS = {
    "linear": Linear(degree=2, lam=0.01),
    "linear-gaussian": Linear(degree=3, lam=0.01, basis="gaussian"),
    "linear-spline": Linear(degree=3, lam=0.01, basis="spline"),
    "linear-textbook": Linear(degree=1, lam=0.01, textbook=True),
    "tree": Tree(depth=4),
    "forest": Forest(3, min_leaf=2),
    "knn": Neighbors(3),
    "bagged": Bagged(Linear(), 2),
    "average": Average(Linear(), Bagged(Tree(2), 2), Neighbors(2)),
}


def rows(count, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=count), rng.integers(3, size=count), rng.integers(19000, 19400, size=count)])
    y = X[:, 0] ** 2 + X[:, 1] + rng.normal(size=count)
    X[rng.random(X.shape) < 0.1] = np.nan
    return Data.encoded(X, y, FEATURES, target="price")


DATA, QUERIES = rows(30, 0), rows(25, 1).X


@pytest.fixture
def path(tmp_path):
    return tmp_path / "any name.csv"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members.pop(INDEX)), members


def write_archive(path, index, members, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in {INDEX: json.dumps(index), **members}.items():
            archive.writestr(name, content)


def is_refused(path):
    """A file that opens must also predict."""
    try:
        model = load_model(path)
    except InputError as error:
        assert path.name in str(error)
        return True
    with np.errstate(all="ignore"):
        assert model.predict(QUERIES).shape == (len(QUERIES),)
    assert len(model.range_notes(QUERIES)) <= 3
    return False


@pytest.mark.parametrize("name", MODELS)
def test_a_reloaded_model_predicts_exactly_as_before(name, path):
    fit = MODELS[name].fit(DATA)
    save(fit, DATA.changed(classes=("no", "yes")), path, description=name)
    model = load_model(path)
    np.testing.assert_array_equal(model.predict(QUERIES), fit.predict(QUERIES))
    assert (model.features, model.target, model.classes, model.description) == (FEATURES, "price", ("no", "yes"), name)
    assert model.predictor.kind == fit.kind


def test_a_forest_grown_in_many_batches_reloads_exactly(path):
    data = rows(5000, 2)
    fit = Forest(30).fit(data)
    save(fit, data, path)
    assert len(fit.batches) > 1
    np.testing.assert_array_equal(load_model(path).predictor.members(QUERIES, 30), fit.members(QUERIES, 30))


def peak_bytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_large_forest_is_saved_and_opened_in_little_more_memory_than_it_takes(path):
    data = rows(40_000, 2)
    fit = Forest(100).train(data)
    held = sum(batch.nodes.nbytes for batch in fit.batches)
    assert peak_bytes(lambda: save(fit, data, path))[1] < held / 20
    model, peak = peak_bytes(lambda: load_model(path))
    assert peak < 1.8 * held
    np.testing.assert_array_equal(model.predict(data.X[:500]), fit.predict(data.X[:500]))


def test_a_forest_is_judged_by_the_nodes_that_it_really_has(monkeypatch):
    monkeypatch.setattr("engine.limits.NODES", 20 * 53)
    rng = np.random.default_rng(0)
    tied, y = rng.integers(3, size=(5_000, 3)), rng.normal(size=5_000)
    assert sum(len(batch.nodes) for batch in Forest(20).fit(tied, y).batches) == 20 * (2 * 27 - 1)
    with pytest.raises(InputError, match="tree nodes is past the limit"):
        Forest(21).fit(tied, y)


@pytest.mark.parametrize("name", MODELS)
def test_files_of_format_1_still_open(name):
    expected = json.loads((FIXTURES / "expected.json").read_text())
    found = load_model(FIXTURES / f"{name}.regtui").predict(np.array(expected["rows"], dtype=float))
    np.testing.assert_allclose(found, expected["predictions"][name], rtol=1e-10)


def test_rows_outside_the_training_range_are_noted(path):
    data = Data.encoded(np.array([[1.5, 0, 0], [4, 1, 365], [np.nan, 1, 9]]), np.arange(3.0), FEATURES)
    save(Tree().fit(data), data, path)
    model = load_model(path)
    assert model.range_notes([[1.5, 2, 365], [np.nan] * 3]) == ()
    assert [note.message for note in model.range_notes([[1, 0, 400], [5, 0, 3]])] == [
        "größe is outside its training range, 1.5 to 4, in 2 rows.",
        "day is outside its training range, 1970-01-01 to 1971-01-01, in 1 row.",
    ]


def test_what_could_not_be_read_back_is_not_saved(path, monkeypatch):
    with pytest.raises(InputError, match="Ridge cannot go in a model file"):
        save(Bagged(Ridge(), 2).fit(DATA), DATA, path)
    monkeypatch.setattr(storage, "INDEX_BYTES", 100)
    with pytest.raises(InputError, match="past the limit of 100"):
        save(Tree().fit(DATA), DATA, path)
    assert not path.exists()


def test_other_files_are_named_for_what_they_are(path):
    with pytest.raises(InputError, match="There is no file"):
        load_model(path)
    with pytest.raises(InputError, match="not a model file"):
        load_model(path.parent)
    for content in (b"", b"x,y\n1,2\n", b"PK\x03\x04" + bytes(99)):
        path.write_bytes(content)
        with pytest.raises(InputError, match="not a regtui model file"):
            load_model(path)
    write_archive(path, {"format": 3}, {})
    with pytest.raises(InputError, match=r"format 3.*Upgrade"):
        load_model(path)


def test_claims_of_size_are_not_believed(path):
    index, members = members_of(FIXTURES / "knn.regtui")
    write_archive(path, index, members | {"arrays/0": bytes(20_000_000)}, zipfile.ZIP_DEFLATED)
    with pytest.raises(InputError, match="more than its own size"):
        load_model(path)
    index["model"]["state"]["X"]["shape"] = [10**9, 10**9]
    write_archive(path, index, members)
    assert is_refused(path)


def test_an_array_cannot_be_used_many_times_over(path):
    index, members = members_of(FIXTURES / "bagged.regtui")
    index["model"]["state"]["members"] *= 2
    write_archive(path, index, members)
    assert is_refused(path)


@pytest.mark.parametrize(
    ("array", "value"), [("left", 0), ("left", 10**6), ("feature", 3), ("feature", -1), ("sizes", 0)]
)
def test_trees_that_lead_astray_are_refused(array, value, path):
    index, members = members_of(FIXTURES / "forest.regtui")
    stored = index["model"]["state"]["trees"][array]
    name = f"arrays/{stored['$array']}"
    altered = np.frombuffer(members[name], stored["dtype"]).copy()
    altered[1] = value
    write_archive(path, index, members | {name: altered.tobytes()})
    assert is_refused(path)


def test_damage_to_the_bytes_never_changes_a_prediction_silently(path):
    whole, rng = (FIXTURES / "average.regtui").read_bytes(), np.random.default_rng(0)
    expected = load_model(FIXTURES / "average.regtui").predict(QUERIES)
    for place in rng.integers(len(whole), size=120):
        path.write_bytes(whole[:place])
        assert is_refused(path)
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.integers(8)]) + whole[place + 1 :])
        assert is_refused(path) or (load_model(path).predict(QUERIES) == expected).all()


def slots(value):
    """Every place in a JSON value where another could go."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("name", MODELS)
def test_well_formed_archives_with_altered_contents_are_refused_or_predict(name, path):
    odd = [None, True, -1, 0, 1, 2, 50, 10**30, 0.5, float("nan"), "", "tree", "category", "<i8", [], [0], [[]], {}]
    rng, refused = np.random.default_rng(list(name.encode())), 0
    for _ in range(ALTERATIONS):
        index, members = members_of(FIXTURES / f"{name}.regtui")
        if rng.random() < 0.5:
            places = list(slots(index))
            holder, key = places[rng.integers(len(places))]
            holder[key] = odd[rng.integers(len(odd))]
        else:
            member = rng.choice([member for member, content in members.items() if content])
            content = np.frombuffer(members[member], np.uint8).copy()
            content[rng.integers(len(content), size=2)] = rng.choice([0, 1, 2, 7, 127, 240, 255], 2)
            members[member] = content.tobytes()
        write_archive(path, index, members)
        refused += is_refused(path)
    assert refused > ALTERATIONS / 5


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError(errno.ENOSPC, "No space left on device"), InputError), (KeyboardInterrupt("space"), KeyboardInterrupt)],
)
def test_a_failed_write_leaves_the_old_file_and_no_litter(failure, raised, path):
    def write(file):
        file.write(b"half")
        raise failure

    path.write_text("old")
    with pytest.raises(raised, match="space"):
        write_atomically(path, write)
    assert path.read_text() == "old"
    assert list(path.parent.iterdir()) == [path]


def test_a_write_keeps_permissions_and_links(path):
    plain, link = path.with_name("plain"), path.with_name("link")
    plain.touch()
    write_atomically(path, lambda file: file.write(b"old"))
    assert path.stat().st_mode == plain.stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path)
    write_atomically(link, lambda file: file.write(b"new"))
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_inputs_folders_and_special_files_are_never_replaced(path):
    soft, hard, pipe, loop = (path.with_name(name) for name in ("soft", "hard", "pipe", "loop"))
    path.write_text("rows")
    soft.symlink_to(path)
    hard.hardlink_to(path)
    loop.symlink_to(loop)
    os.mkfifo(pipe)
    refusals = {path: "is an input", soft: "is an input", hard: "is an input", path.parent: "is a folder"}
    refusals |= {pipe: "not an ordinary file", loop: "Cannot write", path.with_name("no") / "file": "no folder"}
    for target, reason in refusals.items():
        with pytest.raises(InputError, match=reason):
            check_writable(target, [path])
        with pytest.raises(InputError, match=reason):
            write_atomically(target, lambda file: file.write(b"new"), [path.with_name("gone"), path])
    check_writable(path.with_name("new"), [path])
    assert path.read_text() == "rows"
    assert len(list(path.parent.iterdir())) == 5
