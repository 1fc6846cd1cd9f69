import json
import random
import zipfile

import numpy as np
import pytest
from support import assert_sound, penguins, random_rows, shape

import sortal
from sortal import Cobweb, ModelFileError


@pytest.fixture
def path(tmp_path):
    sortal.save(Cobweb(3).fit(random_rows(0, 30)), tmp_path / "model.sortal")
    return tmp_path / "model.sortal"


def rewrite(path, change):
    """Change a model file's parts, and leave its checksums right."""
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(parts.pop("model.json"))
    change(document, parts)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (parts | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)


def test_a_loaded_model_is_the_saved_one(tmp_path, caplog):
    table = penguins()
    model = Cobweb(np.int64(4), kinds={"year": [2007, 2008, 2009], 1: "nominal"}, ignore=["sex"])
    sortal.save(model.fit(table), tmp_path / "m")
    assert "holds the rows" in caplog.text
    loaded = sortal.load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    assert shape(loaded.tree_) == shape(model.tree_)
    assert loaded.labels_.tolist() == model.labels_.tolist()
    assert loaded.predict_proba(table) == pytest.approx(model.predict_proba(table))
    assert loaded.describe().equals(model.describe())


def test_a_newer_file_says_so(path):
    rewrite(path, lambda document, _: document.update(version=99))
    with pytest.raises(ModelFileError, match="newer sortal"):
        sortal.load(path)


def test_a_cut_off_file_is_refused(path):
    content = path.read_bytes()
    for length in range(0, len(content), 53):
        path.write_bytes(content[:length])
        with pytest.raises(ModelFileError, match="cut off"):
            sortal.load(path)


def test_a_flipped_bit_is_refused_or_changes_nothing(path):
    content, draw, refused = path.read_bytes(), random.Random(0), 0
    expected = sortal.load(path).tree_.to_json(1)
    for _ in range(300):
        damaged = bytearray(content)
        damaged[draw.randrange(len(content))] ^= 1 << draw.randrange(8)
        path.write_bytes(damaged)
        try:
            assert sortal.load(path).tree_.to_json(1) == expected
        except ModelFileError:
            refused += 1
    assert refused > 200


@pytest.mark.parametrize("seed", range(60))
def test_wrong_links_under_a_right_checksum_never_reach_a_kernel(path, seed):
    draw = random.Random(seed)

    def change(document, parts):
        saved = document["learned"]["hierarchy"]
        links = [saved["shape"]["parents"], saved["shape"]["leaves"], saved["table"]["codes"]]
        name = draw.choice(links)["$array"]
        array = np.frombuffer(parts[name], "<i4").copy()
        array[draw.randrange(len(array))] = draw.choice([-2, -1, 0, 1, 5, 29, 2**30])
        parts[name] = array.tobytes()

    rewrite(path, change)
    try:
        model = sortal.load(path)
    except ModelFileError as error:
        assert "damaged" in str(error)
    else:
        assert_sound(model.partial_fit(random_rows(1, 10)))


def test_a_file_past_the_limit_is_refused(path, monkeypatch):
    monkeypatch.setattr("sortal.files.models.MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ModelFileError, match="limit is 1,000"):
        sortal.load(path)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_old_file_whole(path, monkeypatch, failure):
    def fail(_):
        raise failure

    before = path.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(type(failure)):
        sortal.save(Cobweb().fit(penguins()), path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("weight", [1, 50])
def test_shared_rules_give_no_single_row_away(tmp_path, weight):
    X = {"town": ["Ayr"] * 20 + ["Bath"] * 20 + ["Tiny"] * 2 + ["Ayr"], "pay": [1] * 42 + [98765]}
    y = ["no"] * 20 + ["yes"] * 23
    model = sortal.StarClassifier("consistent", trim="specific").fit(X, y, [weight] * 43)
    assert "Tiny" in str(model.rules_) and "98765" in str(model.rules_)
    sortal.save(model, tmp_path / "whole")
    with pytest.warns(sortal.SortalWarning, match="withheld"):
        sortal.save(sortal.load(tmp_path / "whole"), tmp_path / "m", shareable=True)
    document = zipfile.ZipFile(tmp_path / "m").read("model.json").decode()
    assert "Tiny" not in document and "98765" not in document
    shared = sortal.load(tmp_path / "m")
    assert shared.predict({"town": ["Ayr", "Bath"], "pay": [1, 1]}).tolist() == ["no", "yes"]
