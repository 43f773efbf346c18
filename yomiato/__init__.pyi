from . import summaries as summaries
from .analysis.fixations.line_assignment import assign_lines as assign_lines
from .analysis.foreign.reading_times import read_results as read_results
from .analysis.measures.eye_tracking import measure as measure
from .analysis.measures.residuals import add_residuals as add_residuals
from .analysis.models import fit as fit
from .analysis.models.cross_validation import compute_likelihood_gain as compute_likelihood_gain
from .analysis.pipeline import analyze as analyze
from .core.errors import YomiatoError as YomiatoError
from .core.errors import YomiatoWarning as YomiatoWarning
from .experiments.session.dry_run import rehearse as rehearse
from .experiments.session.runner import run_session as run_session
from .recordings.read import read_recording as read_recording
from .stimuli.segmentation import segment as segment
from .stimuli.surprisal import compute_surprisal as compute_surprisal
from .study.study import load_study as load_study

__version__: str
