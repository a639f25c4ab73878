"""The page of links, in a browser."""

import pytest

import wnenrich
from helpers import EXAMPLE, MARKUP, assert_refused, command, write_squad

SCREENS = pytest.mark.parametrize("screen", [(1280, 800), (390, 800)], ids=["desk", "phone"])
CONTEXT = "A parrot saw a dog. " + "The cat chased a bird and a horse past the invention. " * 30 + "The dog ate fish."
QUESTIONS = [
    {
        "id": "a",
        "question": "Which animal ate?",
        "answers": [{"text": "The dog", "answer_start": CONTEXT.rindex("The")}],
    },
    {"id": "b", "question": "What has keratin?"},
    {"id": "c", "question": "Who was the inventor?"},
]


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    for rule in ("paper", "graded"):
        wnenrich.annotate_file(write_squad(folder / "in.json", (CONTEXT, QUESTIONS)), folder / rule, rule=rule)
        wnenrich.view(folder / rule, folder / f"{rule}.html")
    return {rule: (folder / f"{rule}.html").as_uri() for rule in ("paper", "graded")}


def visit(page, address, screen):
    page.set_viewport_size(dict(zip(("width", "height"), screen, strict=True)))
    page.goto(address)


def word(page, text, side="question"):
    return page.locator(f"#{side} span").get_by_text(text, exact=True).first


def shaded(page):
    """Each shaded word's label and colour."""
    script = "spans => spans.map(s => [s.textContent, [s.dataset.tag, getComputedStyle(s).backgroundColor]])"
    return dict(page.locator("#passage [data-tag]").evaluate_all(script))


@SCREENS
def test_pinning_searching_and_going_back(pages, page, screen):
    visit(page, pages["paper"], screen)
    assert "most hops" in page.inner_text("header")
    assert page.locator("#passage mark").all_inner_texts() == ["The dog"]
    assert page.inner_text("#passage").endswith("invention. The dog ate fish.")

    word(page, "animal").click()
    word(page, "fish", "passage").hover()
    assert (page.inner_text(".chosen"), page.inner_text("#heading")[:8]) == ("animal", "“animal”")
    assert page.evaluate("scrollY") > 0
    assert 0 <= page.locator("#heading").bounding_box()["y"] < screen[1]
    assert page.evaluate("document.documentElement.scrollWidth") <= screen[0]
    assert page.locator("#passage").evaluate("passage => passage.scrollHeight <= passage.clientHeight")
    page.keyboard.press("Escape")
    word(page, "parrot", "passage").hover()
    assert page.inner_text(".chosen") == "parrot"

    page.fill("#search", "no such thing")
    assert page.is_visible("#no-match") and not page.is_visible("#passage")
    page.fill("#search", "KERATIN what")
    assert page.locator("#pair option").count() == 1
    word(page, "keratin").press("Enter")
    word(page, "cat", "passage").hover()
    (two, light), (three, dark) = shaded(page)["bird"], shaded(page)["parrot"]
    assert (two, three) == ("2", "3") and light != dark
    assert "part holonym: bird.n.01" in page.inner_text("#chains")

    page.fill("#chi", "2")
    page.goto("about:blank")
    page.go_back()
    controls = [page.input_value(name) for name in ("#search", "#pair", "#chi")]
    assert (controls, page.inner_text("#chi-value")) == (["KERATIN what", "1", "2"], "2")
    assert (page.inner_text(".chosen"), "bird" in shaded(page), "parrot" in shaded(page)) == ("keratin", True, False)


@SCREENS
def test_kinds_and_strengths(pages, page, screen, graded):
    visit(page, pages["graded"], screen)
    assert not page.is_visible("#chi")
    assert page.locator("#legend span").all_inner_texts() == list(wnenrich.KINDS)
    word(page, "bird", "passage").click()
    found = shaded(page)
    assert (found["parrot"][0], found["bird"][0]) == ("hyponym", "same")
    assert found["parrot"][1] != found["bird"][1]
    strength = graded.wordnet.relate("bird", "parrot", "n").strength
    assert f"parrot hyponym, {strength:.2f}, 1 hop" in page.inner_text("#chains")
    page.fill("#strength", "0.95")
    assert list(shaded(page)) == ["bird"]
    page.fill("#strength", page.get_attribute("#strength", "min"))
    word(page, "animal").click()
    assert "hyponym: carnivore.n.01" in page.inner_text("#chains")
    assert page.evaluate("document.documentElement.scrollWidth") <= screen[0]


def test_markup_stays_text(tmp_path, page):
    context = f"😀 A parrot and a bird. {MARKUP}"
    questions = [{"id": MARKUP, "question": MARKUP, "answers": [MARKUP]}]
    wnenrich.annotate_file(write_squad(tmp_path / "in.json", (context, questions)), tmp_path / "out")
    assert command("wnenrich", "view", tmp_path / "out", "-o", tmp_path / "page.html").returncode == 0
    page.goto((tmp_path / "page.html").as_uri())
    assert [page.text_content(part) for part in ("#passage", "#question", "#passage mark")] == [context, MARKUP, MARKUP]
    assert page.locator("i").count() == 0


def test_a_pair_shows_itself_in_a_notebook(graded, page):
    page.set_content(graded.annotate(f'A "parrot". {MARKUP}', "A bird?")._repr_html_())
    frame = page.frame_locator("iframe")
    assert frame.locator("#passage").text_content() == f'A "parrot". {MARKUP}'
    word(frame, "bird").click()
    assert frame.locator("#heading").inner_text() == "“bird”: 1 link"


def test_the_page_takes_ids_or_a_limit(tmp_path):
    wnenrich.annotate_file(EXAMPLE, tmp_path / "out")
    assert wnenrich.view(tmp_path / "out", tmp_path / "page", limit=4) == 4
    assert wnenrich.view(tmp_path / "out", tmp_path / "page", ids=["harbour-2"]) == 1
    assert "otter" not in (tmp_path / "page").read_text()
    with pytest.raises(wnenrich.InputError, match="id 'x'"):
        wnenrich.view(tmp_path / "out", tmp_path / "page", ids=["x"])
    assert_refused(
        command("wnenrich", "view", tmp_path / "out", "-o", tmp_path / "page", "--limit", "9" * 23), "--limit"
    )
