import shutil
import zipfile

from samples import ROOT, python


def test_a_wheel_holds_everything_and_measures_outside_the_checkout(tmp_path, disc_file):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "build", "runs", "*.egg-info", "__pycache__"),
    )
    assert (
        python(
            "-c", "from setuptools import build_meta; build_meta.build_wheel('..')", cwd=source
        ).wait()
        == 0
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        needed = [*ROOT.glob("woodseg/**/*.py"), *ROOT.glob("woodseg/ui/static/**/*.*")]
        assert {path.relative_to(ROOT).as_posix() for path in needed} <= set(wheel.namelist())
    assert len(list(tmp_path.glob("site/woodseg/weights/*/model.safetensors"))) == 2
    assert (
        python(
            "-m", "woodseg", "rings", disc_file, cwd=tmp_path / "site", HF_HUB_OFFLINE="1"
        ).wait()
        == 0
    )
    assert (tmp_path / "site/results/disc/rings.json").exists()
