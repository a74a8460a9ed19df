import re
import runpy
from dataclasses import replace

import dplpy
import numpy as np
import pandas as pd
import pytest
from drawn import drawn_core, drawn_section
from hypothesis import given
from hypothesis import strategies as st
from samples import REAL, circles, needs_real_wood, python, save_dicom

import woodseg
from benchmarks.crossdating import stand
from woodseg import WoodsegError, open_result
from woodseg.cells import edit_rings
from woodseg.cli import main
from woodseg.crossdating.sources import read_sources
from woodseg.dendro.chronology import chronology
from woodseg.dendro.filters import spline
from woodseg.dendro.series import Series, SeriesTable
from woodseg.dendro.site import crossdate_series
from woodseg.dendro.suggestions import Suggestion, mended
from woodseg.formats.series_files import read_series
from woodseg.formats.tucson import read_rwl, rwl_text
from woodseg.images import Image
from woodseg.rings import edit
from woodseg.rings.measures_by_year import series_of

SITE = stand(12, 150, shared=0.3)


def merged(series, year):
    return mended(series, [Suggestion(series.id, "false ring", year, 1, 1)])


def split(series, year):
    at = year - series.years.start
    halves = series.values[at] * np.array([0.7, 0.3])
    return replace(series, values=np.r_[series.values[:at], halves, series.values[at + 1 :]])


def said(series, *references):
    return [(s.id, s.problem, s.year) for s in crossdate_series(series, references).suggestions]


def test_the_spline_halves_a_wave_of_its_own_length():
    wave = np.sin(np.arange(640) * 2 * np.pi / 32)
    assert spline(wave, 32)[200:400] == pytest.approx(wave[200:400] / 2, abs=1e-3)


def test_a_sound_site_gets_no_suggestion():
    found = crossdate_series(SITE)
    assert (found.suggestions, found.notes) == ([], [])
    assert (found.segments["flag"] == "").all()
    assert found.summary["eps"][0] > 0.9


def test_slips_are_pinned_when_a_third_are_wrong_and_one_has_two():
    wrong = [merged(SITE[0], 1950), split(SITE[1], 1930), merged(split(SITE[2], 1990), 1920)]
    wrong += [replace(SITE[3], last_year=2018), replace(SITE[4], last_year=1975)]
    found = crossdate_series(wrong + SITE[5:])
    expected = [
        ("missing ring", 1950),
        ("false ring", 1930),
        ("false ring", 1990),
        ("missing ring", 1920),
        ("shifted", 2018),
        ("shifted", 1975),
    ]
    assert [(s.problem, pytest.approx(s.year, abs=1)) for s in found.suggestions] == expected
    assert [s.shift for s in found.suggestions[-2:]] == [2, 45]
    assert all(s.r_after > s.r_before + 0.1 for s in found.suggestions)
    assert set(found.segments["id"][found.segments["flag"] == "B"]) == {one.id for one in wrong}


def test_cores_of_one_tree_do_not_vouch_for_each_other():
    twins = [replace(merged(SITE[0], 1950), id=f"X1{letter}") for letter in "ABCD"]
    assert [id for id, _, _ in said(twins + SITE[1:4])] == ["X1A", "X1B", "X1C", "X1D"]
    alone = crossdate_series(twins)
    assert alone.suggestions == []
    assert "X1A is not checked" in alone.notes[0]


def test_a_floating_series_is_dated_and_a_foreign_one_is_not():
    pieces = [
        Series("own", SITE[0].values[20:100]),
        Series("foreign", stand(1, 80, seed=9)[0].values),
    ]
    found = crossdate_series(pieces, SITE[1:])
    assert [(s.id, s.problem, s.year) for s in found.suggestions] == [("own", "undated", 1970)]
    assert found.notes == ["foreign has no safe match"]
    best = found.matches.iloc[0]
    assert min(best["t_baillie_pilcher"], best["t_hollstein"]) > 6
    assert (best["overlap"], best["gleichlaeufigkeit"] > 0.7) == (80, True)


def test_a_site_with_no_dates_is_lined_up_in_relative_years():
    found = crossdate_series(
        [Series(s.id, s.values[5 * n : 100 + 9 * n]) for n, s in enumerate(SITE[:5])]
    )
    assert found.relative
    assert found.series.sort_values("id")["first_year"].tolist() == [1, 6, 11, 16, 21]


@given(
    st.lists(
        st.tuples(
            st.lists(st.sampled_from([0, np.nan, 1, 1]) | st.floats(0.01, 9), max_size=60),
            st.none() | st.integers(1900, 2000),
        ),
        max_size=4,
    )
)
def test_any_series_give_an_answer_or_a_plain_message(rows):
    series = [
        Series(f"{n}-", np.array(values, float), year) for n, (values, year) in enumerate(rows)
    ]
    try:
        with np.errstate(all="raise", under="ignore"):
            found = crossdate_series(series + SITE[: len(rows) % 2])
    except WoodsegError as error:
        assert "needs two series" in str(error)
    else:
        assert len(found.summary) == 1


def test_gaps_and_units_change_nothing_and_a_constant_series_is_named():
    gapped = replace(
        SITE[0], values=np.where(np.arange(150) // 10 == 5, np.nan, 1000 * SITE[0].values)
    )
    found = crossdate_series([gapped, *SITE[1:], Series("flat", np.ones(90), 2000)])
    assert found.suggestions == []
    assert found.series["r"][0] == pytest.approx(crossdate_series(SITE).series["r"][0], abs=0.05)
    assert found.notes[0].startswith("flat is left out")


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [("spline", "Spline"), ("negative-exponential", "ModNegExp"), ("mean", "Mean")],
)
def test_the_chronology_is_dplpys(ours, theirs):
    series = [replace(one, values=one.values[7 * n :]) for n, one in enumerate(SITE)]
    indices = dplpy.detrend(SeriesTable(tuple(series), "mm").by_year(), fit=theirs)
    expected = dplpy.chron(indices, plot=False).iloc[:, 0]
    assert np.corrcoef(chronology(series, ours)[0]["index"], expected)[0, 1] > 0.995


def crossdate(*words):
    return main(["crossdate", *map(str, words)])


def test_files_in_any_mix_and_a_chronology_as_the_next_reference(tmp_path, capsys):
    table = SeriesTable((merged(SITE[0], 1950), *SITE[1:]), "mm").by_year().round(3)
    table.iloc[:, :4].to_csv(tmp_path / "a.csv", sep=";", decimal=",")
    table.iloc[:, 4:6].to_excel(tmp_path / "b.xlsx", startrow=2)
    (tmp_path / "c.rwl").write_text(rwl_text(SeriesTable(tuple(SITE[6:9]), "mm")))
    (tmp_path / "d.rwl").write_text(rwl_text(SeriesTable(tuple(SITE[9:]), "mm")))
    assert main(["series", str(tmp_path / "d.rwl"), "--out", str(tmp_path / "d.fh")]) == 0
    files, out = (
        [tmp_path / name for name in ("a.csv", "b.xlsx", "c.rwl", "d.fh")],
        tmp_path / "out",
    )
    assert (
        crossdate(*files, "--out", out, "--site", "name=Øvre, Ridge", "--site", "latitude=61.5")
        == 0
    )
    assert re.search(
        r"12 series, 1871 to 2020.*\nT000: missing ring at 19", capsys.readouterr().out
    )
    assert (out / "chronology.crn").read_text().startswith("SITE   1 Ovre Ridge ")
    indices = pd.read_csv(out / "chronology.csv")["index"]
    assert read_series(out / "chronology.crn").series[0].values == pytest.approx(indices, abs=6e-4)
    assert dplpy.read_crn(str(out / "chronology.crn")).iloc[:, 0].tolist() == pytest.approx(
        indices.tolist(), abs=6e-4
    )

    before = files[0].read_bytes()
    assert (
        crossdate(
            files[0],
            "--reference",
            out / "chronology.crn",
            "--accept",
            "T000",
            "--out",
            tmp_path / "next",
        )
        == 0
    )
    assert files[0].read_bytes() == before
    assert len(pd.read_csv(tmp_path / "next/suggestions.csv")) == 0
    assert pd.read_csv(tmp_path / "next/corrected.csv")["T000"][0] == round(SITE[0].values[0], 3)
    assert crossdate(out / "chronology.csv", "--out", out) == 1


def test_series_files_need_no_torch_and_no_images(tmp_path):
    (tmp_path / "a.rwl").write_text(rwl_text(SeriesTable(tuple(SITE), "mm")))
    code = "import sys; from woodseg.cli import main; "
    code += "sys.exit(main(sys.argv[1:]) or len({'torch', 'cv2'} & {*sys.modules}))"
    assert (
        python("-c", code, "crossdate", tmp_path / "a.rwl", "--out", tmp_path / "out").wait() == 0
    )


def as_disc(series, **fields):
    rings = circles(
        np.cumsum(series.values), (1, 1), 700, (350, 350), last_year=series.last_year, **fields
    )
    return replace(rings, image=replace(rings.image, name=series.id))


def test_suggestions_lead_back_to_the_wood_and_wait_to_be_accepted(tmp_path):
    trees = [replace(one, values=one.values[-70:]) for one in SITE[:8]]
    poorest = 1965 + int(np.mean([one.values for one in trees], 0)[14:55].argmin())
    passed_over = np.full((1, 720), trees[0].values[: 1990 - 1951].sum())
    absent = np.delete(trees[1].values, poorest - 1951)
    samples = [
        as_disc(
            merged(trees[0], 1990), near_misses_px=passed_over, near_miss_chances=np.array([0.2])
        ),
        as_disc(replace(trees[1], values=absent)),
        as_disc(split(trees[2], 1980), confidence=np.where(np.arange(71) == 29, 0.5, 1)),
        as_disc(
            replace(trees[3], values=np.r_[trees[3].values, 2]), confidence=np.r_[np.ones(70), 0.5]
        ),
        *map(as_disc, trees[4:]),
    ]
    for rings in samples:
        rings.save(tmp_path / rings.image.name)
    site = woodseg.crossdate(tmp_path)
    starts = ["a faint boundary", "nothing shows", "a doubtful boundary", "bark"]
    assert [
        text[: len(start)] for text, start in zip(site.suggestions["evidence"], starts, strict=True)
    ] == starts
    assert open_result(tmp_path / "T000").edits == ()
    assert woodseg.read_edit(site.suggestions["edit"][0]).why == "missing ring 1990"

    site.accept(site.chosen(["all"]))
    assert len(woodseg.crossdate(tmp_path).suggestions) == 0
    for true in trees[:4]:
        rings = open_result(tmp_path / true.id)
        assert isinstance(rings.edits[-1], edit.AcceptSuggestion)
        assert rings.table["year"][0] == 1951
    assert open_result(tmp_path / "T000").widths == pytest.approx(trees[0].values, rel=1e-3)
    with pytest.raises(WoodsegError, match="has changed since"):
        site.accept(site.chosen(["T000"]))


def test_other_measures_of_the_same_rings(tmp_path):
    y, x = np.indices((200, 200)) - 100
    age = np.hypot(x, y) / 20
    density = np.where(age < 4, 0.35 + 0.1 * (np.floor(age) + 1) * (age % 1 > 0.7), 0)
    ct = woodseg.read_image(save_dicom(tmp_path / "a.dcm", 1000 * density))
    replace(circles([20, 40, 60, 80], centre=(100, 100), last_year=2000), image=ct).save(
        tmp_path / "a"
    )
    rings = open_result(tmp_path / "a")

    def values(measure):
        return series_of(rings, measure).series[0].values

    assert values("max-density") == pytest.approx([0.45, 0.55, 0.65, 0.75], abs=0.01)
    assert values("min-density") == pytest.approx([0.35] * 4, abs=0.01)
    assert values("basal-area") == pytest.approx(np.pi * np.array([1, 3, 5, 7]), rel=1e-3)
    assert (
        main(
            [
                "series",
                str(tmp_path / "a"),
                "--measure",
                "max-density",
                "--out",
                str(tmp_path / "d.rwl"),
            ]
        )
        == 0
    )
    assert read_rwl(tmp_path / "d.rwl").iloc[:, 0][2000] == pytest.approx(0.75, abs=0.01)

    rings = replace(
        rings, image=Image(np.uint8((230, 190, 250) - 300 * density[..., None] * (0, 0.5, 1)))
    )
    assert values("blue-intensity") == pytest.approx([1.4, 1.7, 2, 2.3], abs=0.03)
    with pytest.raises(WoodsegError, match="in colour"):
        values("max-density")


def test_the_seasons_add_up_to_the_width(rings):
    early, late = (series_of(rings, name).by_year() for name in ("earlywood", "latewood"))
    pd.testing.assert_frame_equal(early + late, rings.series.by_year())


@needs_real_wood
def test_planted_errors_in_real_collections():
    scorer = runpy.run_path(str(REAL.parent / "tools/score_crossdating.py"))

    def check(table):
        series = [Series(name, table[name].to_numpy(), int(table.index[-1])) for name in table]
        return crossdate_series(series).suggestion_table

    scores = scorer["score"](sorted((REAL / "crossdating/itrdb").iterdir()), check=check)
    assert (scores["found"] >= 0.92, scores["pinned"] >= 0.72, scores["false alarms"] <= 0.05) == (
        True,
    ) * 3


@needs_real_wood
@pytest.mark.parametrize(("name", "cofecha"), [("fagr", 0.460), ("quru", 0.475), ("ulru", 0.217)])
def test_intercorrelation_is_cofechas(name, cofecha):
    found = woodseg.crossdate(REAL / f"crossdating/cofecha/{name}.rwl").found
    assert found.summary["intercorrelation"][0] == pytest.approx(cofecha, abs=0.01)


def test_sections_give_series_where_rings_do_not_and_have_a_combined_table(tmp_path):
    section = edit_rings.set_last_year(drawn_section(), 2003)
    for y in (60, 140, 240):
        section = edit_rings.add_boundary(section, (200, y))
    woodseg.Project(tmp_path).claim()
    section.save(tmp_path / "section")
    [source] = read_sources(tmp_path)
    assert (list(source.series.years), source.folder) == ([2001, 2002], None)
    drawn_core().save(tmp_path / "core")
    ids = {name: read_sources(tmp_path, name)[0].series.id for name in ("width", "MLA")}
    assert ids == {"width": "core", "MLA": "section"}
    assert pd.read_csv(tmp_path / "all_cell_rings.csv")["YEAR"].tolist() == [2000, 2001, 2002, 2003]
