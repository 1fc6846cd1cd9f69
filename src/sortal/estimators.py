"""The models as scikit-learn estimators: these are the public classes.

The commands use the models themselves, since importing scikit-learn would double their time.
"""

from typing import Any

from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClusterMixin,
    OneToOneFeatureMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.exceptions import NotFittedError

from sortal.models import cobweb, imputer, predictors, star, star_clustering
from sortal.models.base import Model


class Estimator(Model, BaseEstimator):
    def _not_fitted(self) -> Exception:
        error: Exception = NotFittedError(*super()._not_fitted().args)
        return error

    def __sklearn_is_fitted__(self) -> bool:
        return self.is_fitted

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Jupyter asks for this first. Until it is fitted, a model has scikit-learn's diagram."""
        if view := self._repr_html_():
            return {"text/plain": repr(self), "text/html": view}
        return super()._repr_mimebundle_(**options)


class Cobweb(ClusterMixin, cobweb.Cobweb, Estimator):
    __doc__ = cobweb.Cobweb.__doc__


class CobwebClassifier(ClassifierMixin, predictors.CobwebClassifier, Estimator):
    __doc__ = predictors.CobwebClassifier.__doc__


class CobwebRegressor(RegressorMixin, predictors.CobwebRegressor, Estimator):
    __doc__ = predictors.CobwebRegressor.__doc__


class CobwebImputer(OneToOneFeatureMixin, TransformerMixin, imputer.CobwebImputer, Estimator):
    __doc__ = imputer.CobwebImputer.__doc__

    transform = imputer.CobwebImputer.transform  # `set_output` wraps only a class's own methods


class StarClassifier(ClassifierMixin, star.StarClassifier, Estimator):
    __doc__ = star.StarClassifier.__doc__


class StarClustering(ClusterMixin, star_clustering.StarClustering, Estimator):
    __doc__ = star_clustering.StarClustering.__doc__
