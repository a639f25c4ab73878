import os
import shutil

import pytest
from hypothesis import settings

import kar_reader
import wnenrich
from helpers import folder_from

os.environ.setdefault("OMP_NUM_THREADS", "1")  # For child processes: tiny models only lose by threads.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """SQuAD and the published files."""
    return folder_from("WNENRICH_TEST_DATA")


@pytest.fixture(scope="session")
def nltk_data(tmp_path_factory):
    """A private copy, since NLTK refuses linked and group-writable files."""
    import nltk

    copy = tmp_path_factory.mktemp("nltk") / "data"
    shutil.copytree(folder_from("NLTK_DATA"), copy, copy_function=shutil.copyfile)
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o700)
    nltk.data.path.insert(0, str(copy))
    return copy


@pytest.fixture(scope="session")
def nltk_wordnet(nltk_data):
    from nltk.corpus import wordnet

    return wordnet


@pytest.fixture(scope="session")
def spacy_pipeline():
    """The folder of en_core_web_sm."""
    return str(folder_from("WNENRICH_TEST_SPACY"))


@pytest.fixture(scope="session")
def annotator():
    return wnenrich.Annotator()


@pytest.fixture(scope="session")
def dev_file(data, tmp_path_factory):
    """SQuAD dev, annotated at chi = 5."""
    target = tmp_path_factory.mktemp("dev") / "dev.parquet"
    wnenrich.annotate_file(data / "dev-v1.1.json.gz", target, chi=5)
    return target


@pytest.fixture(scope="session")
def bundled():
    return kar_reader.Reader.load()


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("WNENRICH_TEST_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def page():
    """A page in headless Chromium. A script error or a dialog fails the test."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        page, problems = playwright.chromium.launch(executable_path=chromium).new_page(), []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("dialog", lambda dialog: (problems.append(dialog), dialog.dismiss()))
        yield page
        assert not problems
