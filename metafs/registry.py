"""Finds components by name, among installed plugins, local files and `register` calls."""

import copyreg
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import MISSING, dataclass, fields, is_dataclass
from functools import cache
from hashlib import sha256
from importlib.metadata import entry_points
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from threading import RLock
from types import ModuleType
from typing import Any, TypeVar, get_type_hints, overload

import pluggy

from metafs.errors import InputError, unknown
from metafs.hooks import DATA_KINDS, HOOKS, Hooks, hookimpl

T = TypeVar("T")
_BY_CALL = "metafs.register"
_CALLS = " (register calls)"
_packing = ContextVar("packing", default=False)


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
        if self.kind not in DATA_KINDS and not (
            isinstance(loaded, type) and getattr(loaded, "kind", None) == self.kind
        ):
            raise InputError(
                f"Plugin {self.plugin!r}: the {self.kind} {self.name!r} must be a subclass of "
                f"metafs.{self.kind.title()}; got {loaded!r}."
            )
        return loaded


class _Calls:
    """A plugin whose hooks return what was passed to `register`."""

    def __init__(self) -> None:
        self.components: dict[str, dict[str, Any]] = {kind: {} for kind in HOOKS}
        for kind, hook in HOOKS.items():
            setattr(self, hook, self._hook(kind))

    def _hook(self, kind: str) -> Callable[[], dict[str, Any]]:
        return hookimpl(lambda: self.components[kind])


class Registry:
    """A broken plugin or a contested name fails only the runs that ask for it."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self.calls = _Calls()
        self._failures: dict[str, str] = {}
        self._entries: dict[str, dict[str, list[Entry]]] = {}
        self._manager = pluggy.PluginManager("metafs")
        self._manager.add_hookspecs(Hooks)
        self._manager.register(self.calls, _BY_CALL)
        self._caller = _BY_CALL, self.calls
        self._discovered = False
        self._lock = RLock()

    @property
    def failures(self) -> dict[str, str]:
        """Why each broken plugin is broken."""
        self._discover()
        return self._failures

    def entries(self, kind: str) -> dict[str, list[Entry]]:
        """Every name of one kind, with each plugin's claim to it."""
        with self._lock:
            self._discover()
            if kind not in self._entries:
                self._entries[kind] = dict(sorted(self._collect(kind).items()))
            return self._entries[kind]

    def find(self, name: str, *kinds: str, what: str = "", also: Sequence[str] = ()) -> Entry:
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
            error = unknown(what or " or ".join(kinds), name, {*valid, *also})
            raise InputError("".join([str(error), *broken]))
        return claims[0]

    def add(self, name: str, component: Any) -> None:
        kind = getattr(component, "kind", None)
        if kind not in HOOKS:
            raise InputError(
                f"Cannot register {component!r} as {name!r}: give a Recipe or a "
                "subclass of Operator, Strategy, Encoding, Filter, Model or another component."
            )
        with self._lock:
            caller, calls = self._caller
            for entry in self.entries(kind).get(name, []):
                if entry.target is component:  # its module was imported by hand as well
                    return
                if entry.plugin != caller:
                    raise InputError(
                        f"Plugin {entry.plugin!r} already provides the {kind} {name!r}. "
                        "Choose another name."
                    )
            calls.components[kind][name] = component
            self._entries.clear()

    def add_source(self, path: str, source: bytes) -> None:
        def run() -> ModuleType:
            module = ModuleType(f"metafs_local_{sha256(path.encode()).hexdigest()[:12]}")
            module.__file__ = path
            sys.modules[module.__name__] = module
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
            return module

        with self._lock:
            self._discover()
            if self.files.get(path) != source:
                self.files.pop(path, None)
                if (error := self._install(path, run)) is not None:
                    why = self._failures.pop(path)
                    raise InputError(f"Plugin {path!r} failed to load: {why}") from error
                self.files[path] = source

    def _discover(self) -> None:
        with self._lock:
            if self._discovered:
                return
            self._discovered = True  # first, since a plugin may use the registry as it loads
            points = entry_points(group="metafs")
            names = [point.name for point in points]
            for point in sorted(points, key=lambda one: not one.name.startswith("builtin-")):
                shared = names.count(point.name) > 1
                self._install(f"{point.name} ({point.value})" if shared else point.name, point.load)

    def _install(self, plugin: str, load: Callable[[], object]) -> BaseException | None:
        """Registers what `load` gives, and under the same name whatever it passes to `register`."""
        self._remove(plugin)
        outer, self._caller = self._caller, (plugin, _Calls())
        try:
            self._manager.register(self._caller[1], plugin + _CALLS)
            self._manager.register(load(), plugin)
            self._manager.check_pending()
        except (Exception, SystemExit) as error:  # a script may parse arguments as it loads
            self._fail(plugin, error)
            return error
        finally:
            self._caller = outer
            self._entries.clear()
        return None

    def _collect(self, kind: str) -> dict[str, list[Entry]]:
        found: dict[str, list[Entry]] = {}
        for hook in getattr(self._manager.hook, HOOKS[kind]).get_hookimpls():
            plugin = hook.plugin_name.removesuffix(_CALLS)
            try:
                provided = dict(hook.function())
            except Exception as error:
                self._fail(plugin, error)
                continue
            for name, target in provided.items():
                found.setdefault(name, []).append(Entry(kind, name, plugin, target))
        return found

    def _fail(self, plugin: str, error: BaseException) -> None:
        self._failures[plugin] = f"{type(error).__name__}: {error}"
        self._remove(plugin)

    def _remove(self, plugin: str) -> None:
        for name in (plugin, plugin + _CALLS):
            self._manager.unregister(name=name)
        self._entries.clear()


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
    if not isinstance(name, str):
        raise InputError(f'Give a name first, as in @register("my.name"); got {name!r}.')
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
        """Whether there is anything to send along."""
        # A registered recipe is itself part of the parcel, and must not hold another.
        return not _packing.get() and any([registry().files, *registry().calls.components.values()])

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        for components in registry().calls.components.values():
            for component in filter(is_dataclass, components.values()):
                _make_portable(component)
        token = _packing.set(True)
        try:
            return _restore, (registry().files, cloudpickle.dumps(registry().calls.components))
        finally:
            _packing.reset(token)


def _make_portable(component: Any) -> None:
    """A notebook's class travels by value, without its module's names or identities."""
    copyreg.pickle(type(MISSING), lambda _: (resolve_name, ("dataclasses:MISSING",)))
    hints = get_type_hints(component, include_extras=True)
    for field in fields(component):
        field.type = hints[field.name]


def _restore(files: dict[str, bytes], called: bytes) -> LocalPlugins:
    import cloudpickle

    for path, source in files.items():
        registry().add_source(path, source)
    for components in cloudpickle.loads(called).values():
        for name, component in components.items():
            register(name, component)
    return LocalPlugins()
