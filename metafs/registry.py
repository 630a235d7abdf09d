"""Finds components by name, among installed plugins, local files and `register` calls."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar, overload

import pluggy

from metafs.errors import InputError, unknown
from metafs.hooks import HOOKS, Hooks, hookimpl

T = TypeVar("T")
_BY_CALL = "metafs.register"


@dataclass(frozen=True)
class Entry:
    kind: str
    name: str
    plugin: str
    target: Any

    def load(self) -> Any:
        try:
            loaded = resolve_name(self.target) if isinstance(self.target, str) else self.target
        except Exception as error:
            raise InputError(
                f"Plugin {self.plugin!r} could not load its {self.kind} {self.name!r}: "
                f"{type(error).__name__}: {error}"
            ) from error
        if self.kind != "recipe" and not (
            isinstance(loaded, type) and getattr(loaded, "kind", None) == self.kind
        ):
            raise InputError(
                f"Plugin {self.plugin!r}: the {self.kind} {self.name!r} must be a subclass of "
                f"metafs.{self.kind.title()}; got {loaded!r}."
            )
        return loaded


class Registry:
    """A broken plugin or a contested name fails only the runs that ask for it."""

    def __init__(self) -> None:
        self.failures: dict[str, str] = {}
        self.called: dict[tuple[str, str], Any] = {}
        self.files: dict[str, bytes] = {}
        self._entries: dict[str, dict[str, list[Entry]]] = {}
        self._manager = pluggy.PluginManager("metafs")
        self._manager.add_hookspecs(Hooks)
        self._manager.register(self._called_plugin(), _BY_CALL)
        for point in entry_points(group="metafs"):
            taken = self._manager.has_plugin(point.name)
            name = f"{point.name} ({point.value})" if taken else point.name
            try:
                self._manager.register(point.load(), name)
                self._manager.check_pending()
            except Exception as error:
                self._fail(name, error)

    def entries(self, kind: str) -> dict[str, list[Entry]]:
        """Every name of one kind, with each plugin's claim to it."""
        if kind not in self._entries:
            found: dict[str, list[Entry]] = {}
            for hook in getattr(self._manager.hook, HOOKS[kind]).get_hookimpls():
                try:
                    provided = dict(hook.function())
                except Exception as error:
                    self._fail(hook.plugin_name, error)
                    continue
                for name, target in provided.items():
                    found.setdefault(name, []).append(Entry(kind, name, hook.plugin_name, target))
            self._entries[kind] = dict(sorted(found.items()))
        return self._entries[kind]

    def find(self, name: str, *kinds: str, what: str = "") -> Entry:
        claims = [entry for kind in kinds for entry in self.entries(kind).get(name, [])]
        if len(claims) > 1:
            plugins = " and ".join(repr(entry.plugin) for entry in claims)
            raise InputError(
                f"Plugins {plugins} both provide the {claims[0].kind} {name!r}. "
                "Rename or uninstall one."
            )
        if not claims:
            valid = [other for kind in kinds for other in self.entries(kind)]
            broken = [f" Plugin {p!r} failed to load ({why})." for p, why in self.failures.items()]
            error = unknown(what or " or ".join(kinds), name, valid)
            raise InputError("".join([str(error), *broken]))
        return claims[0]

    def add(self, name: str, component: Any) -> None:
        kind = getattr(component, "kind", None)
        if kind not in HOOKS:
            raise InputError(
                f"Cannot register {component!r} as {name!r}: give a Recipe, or a subclass of "
                "Operator, Strategy, Encoding, Filter, Scaler, Model, Objective, Sizer or Scorer."
            )
        for entry in self.entries(kind).get(name, []):
            if entry.plugin != _BY_CALL:
                raise InputError(
                    f"Plugin {entry.plugin!r} already provides the {kind} {name!r}. "
                    "Choose another name."
                )
        self.called[kind, name] = component
        self._entries.clear()

    def add_source(self, path: str, source: bytes) -> None:
        if self.files.get(path) == source:
            return
        module = ModuleType(f"metafs_local_{sha256(path.encode()).hexdigest()[:12]}")
        module.__file__ = path
        sys.modules[module.__name__] = module
        self._manager.unregister(name=path)
        self._entries.clear()
        try:
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            self._manager.register(module, path)
            self._manager.check_pending()
        except Exception as error:
            self._manager.unregister(name=path)
            raise InputError(
                f"Plugin {path!r} failed to load: {type(error).__name__}: {error}"
            ) from error
        self.files[path] = source
        self._entries.clear()

    def _fail(self, plugin: str, error: Exception) -> None:
        self.failures[plugin] = f"{type(error).__name__}: {error}"
        self._manager.unregister(name=plugin)

    def _called_plugin(self) -> object:
        def hook(kind: str) -> Callable[[], Mapping[str, Any]]:
            return hookimpl(lambda: {n: c for (k, n), c in self.called.items() if k == kind})

        return _Plugin(**{name: hook(kind) for kind, name in HOOKS.items()})


class _Plugin(SimpleNamespace):
    __hash__ = object.__hash__  # type: ignore[assignment]


@cache
def registry() -> Registry:
    """This process's registry."""
    return Registry()


@overload
def register(name: str) -> Callable[[T], T]: ...
@overload
def register(name: str, component: T) -> T: ...
def register(name: str, component: Any = None) -> Any:
    """Make a component class or a `Recipe` available by name. Works as a class decorator too.

    Registering a name again replaces the earlier call, so a notebook cell can be rerun.
    """
    if component is None:
        return lambda decorated: register(name, decorated)
    registry().add(name, component)
    return component


def load_plugin(path: str | PathLike[str]) -> None:
    """Run a Python file that implements hooks or calls `register`."""
    file = Path(path).resolve()
    try:
        source = file.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the plugin {str(path)!r}: {error.strerror}.") from error
    registry().add_source(str(file), source)


class LocalPlugins:
    """Pickle one along with a task, and the worker gains this process's uninstalled plugins."""

    def __bool__(self) -> bool:
        return bool(registry().files or registry().called)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _restore, (registry().files, cloudpickle.dumps(registry().called))


def _restore(files: dict[str, bytes], called: bytes) -> LocalPlugins:
    import cloudpickle

    for path, source in files.items():
        registry().add_source(path, source)
    for (_, name), component in cloudpickle.loads(called).items():
        register(name, component)
    return LocalPlugins()
