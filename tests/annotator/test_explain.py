from itertools import pairwise

import pytest

import plain_links
import wnenrich
from helpers import EXAMPLE, MARKUP, assert_refused, command, write_squad


def test_the_papers_chain():
    assert command("wnenrich", "explain", "keratin", "parrot").stdout.split("\n  ")[1:] == [
        "keratin.n.01",
        "-> substance holonym: feather.n.01",
        "-> part holonym: bird.n.01",
        "-> hyponym: parrot.n.01\n",
    ]


@pytest.mark.parametrize(
    ("source", "target", "reason"),
    [
        ("Was", "dog", "'Was' is a stop word"),
        ("dog", "xyzzy", "'xyzzy' is not in WordNet"),
        ("keratin", "parrot", "has 3 hops"),
    ],
)
def test_why_there_is_no_chain(source, target, reason):
    found = wnenrich.explain(source, target, chi=2)
    assert not found and found.hops is None and reason in str(found)


@pytest.mark.parametrize("options", [{}, {"phrases": True, "max_senses": 2, "max_distance": 8}])
def test_every_link_has_a_true_chain_of_its_length_and_nothing_else_has(nltk_wordnet, options):
    passage = "Two sea otters eat clams under an oak tree, while a parrot cleans its keratin."
    pair = wnenrich.Annotator(**options).annotate(passage, "Which aquatic mammals like shellfish?")
    for side in ("passage", "question"):
        for i, row in enumerate(plain_links.rows_of(getattr(pair, side))):
            for j in [*row, 0, 2, 8]:
                found = wnenrich.explain_link(pair, i, j, side)
                assert found.hops == row.get(j)
                for (one, other), relation in zip(pairwise(found.synsets), found.relations, strict=True):
                    assert nltk_wordnet.synset(other) in getattr(nltk_wordnet.synset(one), f"{relation}s")()
    assert "tagged CD" in wnenrich.explain_link(pair, 2, 0).reason


def test_the_page_shades_links_and_keeps_markup_as_text(tmp_path, page):
    context = f"😀 A parrot and a bird. {MARKUP}"
    questions = [{"id": "a", "question": MARKUP}, {"id": MARKUP, "question": "Is it keratin?"}]
    wnenrich.annotate_file(write_squad(tmp_path / "in.json", (context, questions)), tmp_path / "out")
    assert command("wnenrich", "view", tmp_path / "out", "-o", tmp_path / "page.html").returncode == 0
    page.goto((tmp_path / "page.html").as_uri())
    assert (page.text_content("#passage"), page.text_content("#question")) == (context, MARKUP)
    assert page.locator("i").count() == 0

    def shaded():
        return [
            (span.text_content(), span.get_attribute("data-hops"))
            for span in page.locator("#passage [data-hops]").all()
        ]

    page.select_option("#pair", index=1)
    page.locator("#question").get_by_text("keratin").hover()
    assert shaded() == [("parrot", "3"), ("bird", "2")]
    assert "part holonym: bird.n.01" in page.text_content("#chains")
    page.fill("#chi", "2")
    assert shaded() == [("bird", "2")]
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    assert (page.text_content(".chosen"), shaded()[0]) == ("parrot", ("bird", "1"))


def test_a_pair_shows_itself_in_a_notebook(annotator, page):
    page.set_content(annotator.annotate(f'A "parrot". {MARKUP}', "Keratin?")._repr_html_())
    assert page.frame_locator("iframe").locator("#passage").text_content() == f'A "parrot". {MARKUP}'


def test_the_page_takes_ids_or_a_limit(tmp_path):
    wnenrich.annotate_file(EXAMPLE, tmp_path / "out")
    assert wnenrich.view(tmp_path / "out", tmp_path / "page", limit=4) == 4
    assert wnenrich.view(tmp_path / "out", tmp_path / "page", ids=["harbour-2"]) == 1
    assert "otter" not in (tmp_path / "page").read_text()
    assert_refused(command("wnenrich", "view", tmp_path / "out", "-o", tmp_path / "page", "--id", "x"), "id 'x'")
