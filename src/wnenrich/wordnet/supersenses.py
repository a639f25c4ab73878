"""WordNet's lexicographer files, in the order of their numbers."""

_NOUNS = """Tops act animal artifact attribute body cognition communication event feeling food group location motive
object person phenomenon plant possession process quantity relation shape state substance time"""
_VERBS = """body change cognition communication competition consumption contact creation emotion motion perception
possession social stative weather"""

SUPERSENSES = (
    "adj.all",
    "adj.pert",
    "adv.all",
    *(f"noun.{name}" for name in _NOUNS.split()),
    *(f"verb.{name}" for name in _VERBS.split()),
    "adj.ppl",
)
_CONCRETE_NOUNS = "Tops animal artifact body food location object person plant substance"
CONCRETE = [SUPERSENSES.index(f"noun.{name}") for name in _CONCRETE_NOUNS.split()]
