"""Copies a model, so that scoring never changes the caller's object and no two threads share one."""

import io
import pickle
from types import FunctionType

import cloudpickle

_THREAD_SAFE_PACKAGES = {
    *("sklearn", "xgboost", "lightgbm", "numpy", "scipy", "pandas", "pyarrow"),
    *("builtins", "collections", "copyreg", "datetime", "functools"),
}
"""The packages whose objects keep their state to themselves, so that two copies can work at the same time."""


class ModelCopier(cloudpickle.Pickler):  # type: ignore[misc]
    """Makes copies of a model from its pickle, as Spark's executors get them.

    Classes and functions are shared and not copied. Unpickling a class that a notebook defined would replace the
    methods of the caller's own class.
    """

    def __init__(self, model: object) -> None:
        self._content = io.BytesIO()
        self._code: dict[int, type | FunctionType] = {}
        super().__init__(self._content, pickle.HIGHEST_PROTOCOL)
        self.dump(model)

    @property
    def is_thread_safe(self) -> bool:
        """Whether copies can predict at the same time. Any other code may keep its state in a global variable."""
        return all(str(code.__module__).partition(".")[0] in _THREAD_SAFE_PACKAGES for code in self._code.values())

    def copy(self) -> object:
        """Returns a new copy of the model."""
        code = self._code

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: int) -> object:
                return code[key]

        return Unpickler(io.BytesIO(self._content.getvalue())).load()

    def persistent_id(self, part: object) -> int | None:
        """Tells pickle to write a key in place of a class or a function."""
        if not isinstance(part, type | FunctionType):
            return None
        self._code[id(part)] = part
        return id(part)
