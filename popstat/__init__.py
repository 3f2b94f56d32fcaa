"""Which parts of evolving programs depend on each other, and samplers that use the answer."""

from importlib import import_module
from typing import TYPE_CHECKING

from popstat.version import __version__ as __version__

if TYPE_CHECKING:  # editors and mypy read these; a test keeps them in step with _HOMES
    from popstat.comparisons.comparison import Comparison as Comparison
    from popstat.comparisons.verb import compare as compare
    from popstat.contrasts.contrast import Contrast as Contrast
    from popstat.contrasts.verb import contrast as contrast
    from popstat.estimators.model import Model as Model
    from popstat.estimators.predicting import predict as predict
    from popstat.estimators.scikit import Classifier as Classifier
    from popstat.estimators.scikit import Regressor as Regressor
    from popstat.estimators.verbs import fit as fit
    from popstat.learning.verb import learn as learn
    from popstat.loading import load as load
    from popstat.loading import redraw as redraw
    from popstat.networks.learners import OrderSearch as OrderSearch
    from popstat.papers import reproduce as reproduce
    from popstat.profile import Profile as Profile
    from popstat.sources.deap_problem import DeapProblem as DeapProblem
    from popstat.sources.formulas import formulas as formulas
    from popstat.sources.preview import preview as preview
    from popstat.sources.reading import Hints as Hints
    from popstat.sources.recorder import Recorder as Recorder
    from popstat.studies.study import Study as Study
    from popstat.studies.verbs import analyze as analyze
    from popstat.studies.verbs import study as study
    from popstat.toolboxes.algorithm import DeapAlgorithm as DeapAlgorithm
else:
    _HOMES = {  # imported on use, so that `popstat --help` is instant
        "Classifier": "estimators.scikit",
        "Comparison": "comparisons.comparison",
        "Contrast": "contrasts.contrast",
        "DeapAlgorithm": "toolboxes.algorithm",
        "DeapProblem": "sources.deap_problem",
        "Hints": "sources.reading",
        "Model": "estimators.model",
        "OrderSearch": "networks.learners",
        "Profile": "profile",
        "Recorder": "sources.recorder",
        "Regressor": "estimators.scikit",
        "Study": "studies.study",
        "analyze": "studies.verbs",
        "compare": "comparisons.verb",
        "contrast": "contrasts.verb",
        "fit": "estimators.verbs",
        "formulas": "sources.formulas",
        "learn": "learning.verb",
        "load": "loading",
        "predict": "estimators.predicting",
        "preview": "sources.preview",
        "redraw": "loading",
        "reproduce": "papers",
        "study": "studies.verbs",
    }
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> object:
        if name in _HOMES:
            return getattr(import_module(f"popstat.{_HOMES[name]}"), name)
        from evolve.submodules import submodule

        return submodule(__name__, name)

    def __dir__() -> list[str]:
        return __all__
