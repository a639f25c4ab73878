from .annotator import Annotator as Annotator
from .chains.explain import Explanation as Explanation, explain as explain, explain_link as explain_link
from .chains.view import view as view
from .collection import annotate_files as annotate_files
from .formats.corpus import Corpus as Corpus
from .formats.reading import read_records as read_records
from .formats.records import Answer as Answer, Question as Question, Record as Record, scored_words as scored_words
from .formats.report import Report as Report
from .interop.datasets import LinkColumns as LinkColumns
from .interop.graphs import (
    edge_hops as edge_hops,
    edge_index as edge_index,
    edge_kinds as edge_kinds,
    edge_strengths as edge_strengths,
    to_networkx as to_networkx,
)
from .interop.subwords import (
    subword_links as subword_links,
    subword_matrix as subword_matrix,
    subword_ranges as subword_ranges,
)
from .settings import (
    DEFAULT_RELATIONS as DEFAULT_RELATIONS,
    RELATIONS as RELATIONS,
    STOP_WORDS as STOP_WORDS,
    Settings as Settings,
)
from .store.pairs import Annotations as Annotations, Pair as Pair, Text as Text
from .store.parquet import (
    annotated_files as annotated_files,
    is_annotated as is_annotated,
    read as read,
    read_batches as read_batches,
    read_flat as read_flat,
    read_settings as read_settings,
)
from .store.stats import stats as stats
from .toolkit.arrays import Ragged as Ragged
from .toolkit.errors import (
    Error as Error,
    InputError as InputError,
    LimitError as LimitError,
    SettingsError as SettingsError,
    require as require,
)
from .wordnet.build import build_index as build_index
from .wordnet.grader import Relation as Relation
from .wordnet.grading import KINDS as KINDS
from .wordnet.lexicon import WordNet as WordNet
from .wordnet.supersenses import SUPERSENSES as SUPERSENSES
from .writing import annotate_file as annotate_file
