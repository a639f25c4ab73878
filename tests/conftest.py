import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

import wnenrich

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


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


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("WNENRICH_TEST_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
