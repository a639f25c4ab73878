from .decoding.answers import Answer as Answer
from .metrics import evaluate as evaluate
from .reader import Ensemble as Ensemble, Reader as Reader
from .training.export import export as export
from .training.launch import train as train
