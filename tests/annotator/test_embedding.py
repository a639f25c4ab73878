"""Running inside other programs: threads, worker processes, read-only installs."""

import multiprocessing
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import wnenrich
from helpers import EXAMPLE, ROOT, python

TEXTS = [(record.context, q.text) for record in wnenrich.read_records(EXAMPLE) for q in record.questions]


def test_threads_share_one_annotator(annotator):
    shared = pickle.loads(pickle.dumps(annotator))
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda texts: shared.annotate(*texts), TEXTS * 50))
    assert found == [annotator.annotate(*texts) for texts in TEXTS] * 50


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_worker_processes(method):
    annotator = wnenrich.Annotator(chi=2, max_distance=9)
    expected = [annotator.annotate(*texts) for texts in TEXTS]
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.starmap(annotator.annotate, TEXTS) == expected


def test_imports_stay_light_and_torch_keeps_its_threads(tmp_path):
    result = python(
        "-c",
        f"""
import sys, wnenrich, wnenrich.cli
assert not {{"numpy", "numba", "pyarrow"}} & set(sys.modules)
[getattr(wnenrich, name) for name in wnenrich.__all__ if name != "build_index"]
wnenrich.annotate_file({str(EXAMPLE)!r}, {str(tmp_path / "out")!r})
assert not {{"torch", "nltk", "networkx", "pandas", "kar_reader"}} & set(sys.modules)
import torch
torch.set_num_threads(5)
wnenrich.annotate_file({str(EXAMPLE)!r}, {str(tmp_path / "out")!r}, jobs=2)
assert torch.get_num_threads() == 5
""",
    )
    assert result.returncode == 0, result.stderr


def test_a_read_only_install_with_no_home(tmp_path):
    package = shutil.copytree(
        ROOT / "src/wnenrich", tmp_path / "wnenrich", ignore=shutil.ignore_patterns("__pycache__")
    )
    # A file in the cache folder's place stops root too, which permissions would not.
    for folder in [package, *(path for path in package.iterdir() if path.is_dir())]:
        (folder / "__pycache__").touch()
    nowhere = {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null", "NUMBA_CACHE_DIR": ""}
    result = python("-m", "wnenrich", "annotate", EXAMPLE, "-o", "out", cwd=tmp_path, env=nowhere)
    assert result.stderr.count("Compiling") == 1
    assert "NUMBA_CACHE_DIR" in result.stderr
    assert len(list(wnenrich.read(tmp_path / "out"))) == 6


def test_the_kernels_stay_in_bounds(tmp_path):
    """Between them, these tests run every kernel."""
    chosen = {
        "test_links.py": [
            "test_kernel_equals_algorithm_1_on_random_graphs",
            "test_the_limit_is_on_a_passage_and_not_on_its_batch",
        ],
        "test_text.py": [
            "test_tokens",
            "test_tokens_are_slices_that_cover_all_but_whitespace",
            "test_words_with_one_hash_stay_apart",
        ],
        "test_graded.py": [
            "test_kernels_equal_the_plain_rule_on_random_graphs",
            "test_limits",
            "test_a_file_holds_what_one_pair_gives_for_any_jobs",
        ],
        "test_knowledge.py": ["test_phrases_at_the_edges_of_texts"],
        "test_damaged_index.py": ["test_a_missing_or_inconsistent_array_never_crashes"],
        "test_interop.py": ["test_a_tokenizer_of_single_letters"],
    }
    tests = [f"{ROOT / 'tests/annotator' / file}::{name}" for file, names in chosen.items() for name in names]
    # Unoptimised code compiles sooner.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    result = python("-m", "pytest", "-q", *tests, env=checked)
    assert result.returncode == 0, result.stdout
