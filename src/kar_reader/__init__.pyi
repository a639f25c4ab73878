from .decoding.answers import Answer as Answer
from .documents.answers import DocumentAnswer as DocumentAnswer
from .documents.collection import Documents as Documents
from .metrics import evaluate as evaluate
from .pipelines import pipeline as pipeline
from .reader import Ensemble as Ensemble, Reader as Reader
from .training.export import export as export
from .training.launch import train as train
