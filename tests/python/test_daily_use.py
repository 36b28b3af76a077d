import io
import pickle
from pathlib import Path

import h5py
import headrace as hr
import numpy as np
import pytest
from PIL import Image
from scipy import signal, special


def test_signals(a, data, same):
    peaks, found = hr.signal.find_peaks(a.ravel(), height=a.std() * 2)
    wanted = signal.find_peaks(data.ravel(), height=data.std() * 2)
    same(peaks, wanted[0])
    same(pickle.loads(pickle.dumps(found["peak_heights"])), wanted[1]["peak_heights"])
    assert hr.signal.find_peaks(a[0, 0])[1] == {}
    assert hr.fft.next_fast_len(13) == 14
    same(special.erf(a), special.erf(data))
    same(np.meshgrid(a[0, 0], [1, 2])[0], np.meshgrid(data[0, 0], [1, 2])[0])
    same(a[hr.ix_([3, 1], [0, 2])], data[np.ix_([3, 1], [0, 2])])
    same(hr.ones(a[0, 0].argmax()), np.ones(data[0, 0].argmax()))


def test_view_shows_in_a_notebook(a):
    picture = hr.view(a, title="Frames", size=(300, 200), reduce="max")
    assert Image.open(io.BytesIO(picture._repr_png_())).size > (300, 200)
    picture.save("p.png")
    assert Path("p.png").read_bytes() == picture.png
    with pytest.raises(ValueError, match="must end in"):
        picture.save("p.pdf")
    lines = hr.view({"one": a[0, 0], "other": np.arange(9)}, logx=True, range=(0, 9))
    colours = {colour for _, colour in Image.open(io.BytesIO(lines.png)).getcolors(9999)}
    assert {(31, 90, 166), (230, 120, 20)} <= colours


def test_listing_a_group():
    with h5py.File("g.h5", "w") as f:
        f["a/x"] = f["a/b/y"] = f["z"] = f.require_group("a").attrs["gain"] = 1
    assert hr.group_attributes("g.h5", "a") == {"gain": 1}
    assert [entry.path for entry in hr.ls("g.h5", "/a", depth=1)] == ["/a/x"]


def test_a_job_takes_items_inputs_and_a_table(a, data):
    Path("j.toml").write_text("program = 'n = len(x) + len(z)'\ninputs.x = '{path}'")
    hr.run_job("j.toml", items=[Path("a.h5")], inputs={"z": ["a.h5", "a.h5:/a"]}, table="t.csv")
    assert Path("t.csv").read_text() == "item,status,n\na.h5,done,36\n"


def test_errors_name_pythons_own_options(a):
    hr.save(a, "--stack.h5", "/y")
    with pytest.raises(ValueError, match=r"--stack.h5:/y exists; give overwrite=True"):
        hr.save(a, "--stack.h5", "/y")
    with pytest.raises(hr.InputError, match=r"options\(overflow='wrap'\)"):
        hr.compute(hr.ones(3, "u1") - 2)
    with hr.options(host_memory=1), pytest.raises(hr.ResourceError, match="host_memory") as error:
        hr.compute(a.sum())
    assert "--" not in str(error.value)
