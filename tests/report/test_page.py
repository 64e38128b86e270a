"""The toolkit: numbers, tables, people, figures, and the checks that judge them."""

import io

import numpy as np
import pandas as pd
import pytest
from figure_checks import LONG_NAMES, layout_faults, unlabelled_axes
from PIL import Image

from ocdlab.core.record import Run
from ocdlab.report.page import Advice, Link, Page, People, Plot, Section, Table, Term
from ocdlab.report.render import render
from ocdlab.report.style import legend, log_axis, panels
from ocdlab.report.tables import typeset
from ocdlab.report.wording import COMMON_TERMS, interval_text, p_text, percent_text

RUN = Run("fit", {})


def cells(frame, terms=COMMON_TERMS, **options):
    table = typeset(Table(pd.DataFrame(frame), **options), terms)
    return {each.heading: each.cells for each in table.columns.values()}, table


@pytest.mark.parametrize(("n", "is_picture"), [(200, False), (5000, True)])
@pytest.mark.parametrize("kind", ["plot", "scatter"])
def test_only_a_crowd_of_marks_is_a_picture_in_the_svg(kind, n, is_picture):
    def draw():
        figure, ((axes,),) = panels()
        axes.plot(np.arange(5000))
        getattr(axes, kind)(*np.random.default_rng(0).random((2, n)), marker="o")
        return figure

    svg = Plot("cloud", "", draw).images()["svg"]
    assert (b"<image" in svg) == is_picture and b"<text" in svg


def test_numbers_in_sentences():
    assert [p_text(p) for p in (0, 2.46e-72, 0.001, 0.88)] == [
        *("p < 0.001", "p < 0.001", "p = 0.001", "p = 0.880")
    ]
    assert interval_text(-0.001, -0.2, 0.213, "90%") == "0.00 (90% interval -0.20 to 0.21)"
    assert [percent_text(x) for x in (0.00247, 0.05, 0.426)] == ["0.25%", "5%", "43%"]


def test_a_table_has_words_even_decimals_and_marks():
    frame = {"measure": ["nu", "x"], "mean_error": [0.5, 0.123456], "p_adjusted": [1.29e-8, 0.05]}
    shown, table = cells(frame, COMMON_TERMS | {"nu": Term("ν", "trace decay")})
    assert shown == {
        "Measure": ["ν", "x"],
        "Mean error": ["0.50", "0.12"],
        "Corrected p": ["< 0.001", "0.050"],
    }
    assert table.marked == [True, False] and Term("ν", "trace decay") in table.definitions


def test_measures_of_unlike_sizes_each_keep_their_digits():
    frame = {"parameter": ["alpha", "beta", "total"], "median": [0.00112, 2.961, 4700.4]}
    assert cells(frame)[0]["Median"] == ["0.0011", "2.96", "4,700"]


def test_a_probability_is_never_rounded_to_a_certainty():
    shown, table = cells({"chance": [1.0, 0.5, 0.0, np.nan]}, probabilities=["chance"])
    assert shown["Chance"] == ["> 0.999", "0.500", "< 0.001", "–"] and not any(table.marked)


@pytest.mark.parametrize(
    ("limits", "expected"),
    [((2.3, 9.6), {"3", "5", "7"}), ((1.5, 70), {"3", "10", "30"}), ((0.5, 20), {"1", "10"})],
)
def test_a_logarithmic_axis_has_enough_labels_to_give_its_scale(limits, expected):
    _, ((axes,),) = panels()
    log_axis(axes.xaxis)
    axes.set_xlim(limits)
    assert {tick.label1.get_text() for tick in axes.xaxis._update_ticks()} - {""} == expected


def line_figure(labelled=True):
    figure, ((axes,),) = panels(width=3, height=2)
    for slope, name in enumerate(LONG_NAMES):
        axes.plot([0, slope], label=name)
    if labelled:
        axes.set(xlabel="Trial", ylabel="Points")
    return figure


def test_the_legend_is_clear_where_matplotlibs_own_are_not():
    ours, wide, inside = (line_figure() for _ in range(3))
    legend(ours)
    wide.legend(loc="outside upper center", ncols=4)
    inside.axes[0].legend()
    assert layout_faults(ours) + unlabelled_axes(ours) == []
    assert "the legend is clipped" in layout_faults(wide)
    assert "the legend lies on a panel" in layout_faults(inside)
    assert len(unlabelled_axes(line_figure(labelled=False))) == 2


def test_a_figure_is_numbered_once_and_linked_to_its_files():
    plot = Plot("lines", "Lines.", line_figure, table=pd.DataFrame({"x": [1]}))
    page = Page("", [Section("More", [plot])], figure=plot, links=[Link("Other", "javascript:x")])
    files = render(page, RUN)
    html = files.pop("report.html").decode()
    assert html.count("<b>Figure") == 1 and 'href="javascript:' not in html
    assert len(files) == 3 and all(f'href="{name}"' in html for name in files)
    assert Image.open(io.BytesIO(files["figures/lines.png"])).size == (900, 600)
    assert plot.figure()._repr_png_().startswith(b"\x89PNG")  # what a fresh notebook shows


@pytest.fixture(scope="module")
def crowd():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"participant": [f"P{i}" for i in range(1, 2001)], "visit": ""})
    table["group"] = ["</script><img src=x onerror=alert(1)>", *np.resize(LONG_NAMES, 1999)]
    table["nu"] = np.r_[np.nan, rng.uniform(0.2, 0.8, 1998), 0.9]
    table = table.assign(low=table["nu"] - 0.1, high=table["nu"] + 0.05)
    who = table[["participant", "visit"]]
    curves = who.merge(pd.DataFrame({"measure": "repeat", "part": range(1, 11)}), how="cross")
    people = People(
        table=Table(table, intervals={"nu": ("low", "high")}),
        flags=who.tail(1).assign(reason="many missed trials"),
        advice={"many missed trials": Advice("Over a tenth.", "Look at the log.")},
        checks=who.assign(measure="repeat", observed=0.25, inside=False),
        curves=curves.assign(observed=rng.random(len(curves)), predicted=0.5),
    )
    return Page("", [Section("People", [people])])


def test_the_last_of_2000_people_is_found_by_search(opened, crowd):
    tab = opened(crowd, RUN)
    assert tab.locator(".person").count() == 15 and tab.locator("img").count() == 0
    assert "</script><img" in tab.locator(".person").first.inner_text()
    tab.get_by_role("searchbox").fill("p2000")
    assert tab.locator(".person").inner_text().split()[0] == "P2000"
    assert "(0.80 to 0.95)" in tab.locator(".person").inner_text()
    assert "Over a tenth. Look at the log." in tab.locator(".opened").inner_text()
    assert (
        tab.locator(".opened circle").count() == 10 and tab.locator(".opened .marked").count() == 1
    )
    tab.get_by_role("searchbox").fill("P20")
    assert tab.get_by_role("status").inner_text() == "Rows 1 to 12 of 12 that match, among 2000"


def test_people_are_sorted_with_the_unfitted_last_and_filtered_by_flag(opened, crowd):
    tab = opened(crowd, RUN)
    for _ in ("ascending", "descending"):
        tab.get_by_role("button", name="Nu").click()
    assert tab.locator(".person").first.inner_text().split()[0] == "P2000"
    tab.get_by_role("checkbox").check()
    assert tab.locator(".person").count() == 1


def test_on_a_phone_the_menu_and_first_column_stay_in_view_and_no_table_traps_the_wheel(opened):
    frame = pd.DataFrame(np.ones((100, 30))).add_prefix("column_")
    tab = opened(Page("", [Section("Wide", [Table(frame)])]), RUN)
    tab.set_viewport_size({"width": 360, "height": 400})
    tab.get_by_role("button", name="Show all 100 rows").click()
    box = tab.locator(".scroll")
    assert box.evaluate("box => box.scrollHeight - box.clientHeight") <= 1
    box.evaluate("box => { box.scrollLeft = 900; scrollTo(0, 1500); }")
    assert 0 <= box.locator("td").first.bounding_box()["x"] < 30
    assert tab.locator("nav").bounding_box()["y"] == 0
    hint = "box => getComputedStyle(box, '::before').content"
    assert "Scroll sideways" in box.evaluate(hint)
    tab = opened(Page("", [Section("Narrow", [Table(frame.iloc[:, :2])])]), RUN)
    assert tab.locator(".scroll").evaluate(hint) == "none"


def test_ids_are_listed_as_numbers_and_rows_with_nothing_more_do_not_open(opened):
    table = pd.DataFrame({"participant": ["1", "10", "2"], "visit": "", "nu": 0.5})
    tab = opened(Page("", [Section("People", [People(table=Table(table))])]), RUN)
    assert tab.locator(".person > :first-child").all_inner_texts() == ["1", "2", "10"]
    assert tab.locator(".person button").count() == 0
