import json
import random

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import wnenrich
from helpers import EXAMPLE


@pytest.fixture
def stored(annotator, tmp_path):
    annotator.annotate_file(EXAMPLE, tmp_path / "otters.parquet")
    return tmp_path / "otters.parquet"


def test_a_file_holds_what_a_single_pair_gives(annotator, stored):
    pairs = list(wnenrich.read(stored))
    assert pairs == list(annotator.annotate_records(wnenrich.read_records(EXAMPLE)))
    assert len(pairs) == 6
    for pair in pairs:
        alone = annotator.annotate(pair.passage.text, pair.question.text)
        assert (alone.passage, alone.question) == (pair.passage, pair.question)
    assert wnenrich.read_settings(stored) == annotator.settings == wnenrich.Settings()


def test_the_columns_are_format_1(stored):
    seven = "tokens VARCHAR[], tags VARCHAR[], starts INTEGER[], ends INTEGER[], heads INTEGER[], z INTEGER[][], hops UTINYINT[][]"  # noqa: E501
    context, question = (
        ", ".join(f"{side}_{column}" for column in seven.split(", ")) for side in ("context", "question")
    )
    answers = 'STRUCT("text" VARCHAR, answer_start INTEGER, first_token INTEGER, last_token INTEGER)[]'
    described = duckdb.sql(f"describe select * from '{stored}'").fetchall()
    assert ", ".join(f"{name} {kind}" for name, kind, *_ in described) == (
        f"title VARCHAR, context VARCHAR, {context}, "
        f"questions STRUCT(id VARCHAR, source_id VARCHAR, question VARCHAR, {question}, answers {answers})[]"
    )
    values = json.loads(pq.read_schema(stored).metadata[b"wnenrich"])
    assert (values["format"], values["chi"], len(values["relations"]), len(values["stop_words"])) == (1, 3, 16, 176)
    assert duckdb.sql(f"select context_z, context_heads from '{stored}'").fetchall()[0] == (
        next(wnenrich.read(stored)).passage.z.tolist(),
        None,
    )


def test_the_bytes_do_not_depend_on_jobs(data, tmp_path):
    for jobs in (1, 3):
        wnenrich.annotate_file(data / "dev-v2.0.json.gz", tmp_path / str(jobs), jobs=jobs)
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()
    assert wnenrich.stats(tmp_path / "1")["unanswerable"] == 5945


def test_stats_follow_their_definition(stored):
    pairs = list(wnenrich.read(stored))
    expected = [
        sum(
            sum((text.hops.values <= chi).sum() for text in (pair.passage, pair.question))
            / (len(pair.passage) + len(pair.question))
            for pair in pairs
        )
        / len(pairs)
        for chi in range(4)
    ]
    assert wnenrich.stats(stored)["links_per_word"] == pytest.approx(expected)


def test_damage_is_refused_or_harmless(stored):
    whole, pairs, rng = stored.read_bytes(), list(wnenrich.read(stored)), random.Random(0)
    refused = 0
    for place in rng.sample(range(len(whole)), 600):
        stored.write_bytes(whole[:place] + bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :])
        try:
            assert list(wnenrich.read(stored)) == pairs
        except wnenrich.InputError:
            refused += 1
    assert refused > 590
    stored.write_bytes(whole[:-100])
    with pytest.raises(wnenrich.InputError, match="cut short"):
        wnenrich.read(stored)


@pytest.mark.parametrize(("change", "message"), [({"format": 3}, "Upgrade"), ({"chi": 2}, "damaged")])
def test_changed_settings_are_refused(stored, change, message):
    table = pq.read_table(stored)
    values = json.loads(table.schema.metadata[b"wnenrich"]) | change
    pq.write_table(table.replace_schema_metadata({"wnenrich": json.dumps(values)}), stored)
    with pytest.raises(wnenrich.InputError, match=message):
        wnenrich.read(stored)


def test_a_file_that_lost_its_settings_gets_them_back(stored, tmp_path):
    pd.read_parquet(stored).iloc[1:].to_parquet(tmp_path / "filtered.parquet")
    with pytest.raises(wnenrich.InputError, match=r"lost its settings.*wnenrich annotate"):
        wnenrich.read(tmp_path / "filtered.parquet")
    wnenrich.annotate_file(tmp_path / "filtered.parquet", tmp_path / "again.parquet")
    assert list(wnenrich.read(tmp_path / "again.parquet")) == list(wnenrich.read(stored))[3:]


def test_settings_have_one_spelling_and_refuse_nonsense():
    assert wnenrich.Settings(relations=["hyponym", "hypernym"]) == wnenrich.Settings(relations=("hypernym", "hyponym"))
    assert wnenrich.Settings.from_dict({}) == wnenrich.Settings()
    for bad in ({"chi": -1}, {"chi": 11}, {"chi": 2.5}, {"relations": ["cousin"]}, {"stop_words": "the"}, {"hops": 1}):
        with pytest.raises(wnenrich.SettingsError):
            wnenrich.Settings.from_dict(bad)
