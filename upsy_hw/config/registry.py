"""The one way to find a task, an agent, a procedure or an interface."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any

from msgspec import Struct

from upsy_hw.config.settings import configure
from upsy_hw.config.spec import Spec
from upsy_hw.config.usercode import construct, is_file_spec, load_object
from upsy_hw.model.errors import InputError, UpsyError, describe, unknown


class Registry(Struct, frozen=True):
    """Finds by a built-in name, an entry point's name, `module:Class` or `file.py:Class`."""

    kind: str
    built_in: Mapping[str, str]
    """Each name with its `module:Class`, which is imported only when it is asked for."""

    def names(self) -> list[str]:
        return [*self.built_in, *sorted(self._plugged_in().keys() - self.built_in.keys())]

    def find(self, name: str) -> Any:
        if is_file_spec(name):
            return load_object(name)
        head, colon, tail = name.partition(":")
        if not colon:
            return self.registered(name)
        if head in self.names():
            raise InputError(f'"{tail}" is not a setting. Write it as KEY=VALUE.')
        return self._import(name)

    def registered(self, name: str) -> Any:
        """Only what is installed, so that a name read from a record can run no other code."""
        places = {self.built_in[name]} if name in self.built_in else self._plugged_in().get(name)
        if not places:
            raise unknown(self.kind, name, self.names(), "give your own as file.py:Class")
        if len(places) > 1:
            raise InputError(
                f'Several installed packages have a {self.kind} "{name}". '
                f"Name the one you mean: {' or '.join(sorted(places))}."
            )
        return self._import(*places)

    def build(self, spec: Spec, *, users_get: str, **context: Any) -> Any:
        """An instance with the spec's settings.

        A structure of settings is checked, and its `make` gets the whole context. Any other class
        is called with the settings, and with the one part of the context that `users_get`.
        """
        found = self.find(spec.name)
        if isinstance(found, type) and issubclass(found, Struct) and hasattr(found, "make"):
            settings: Any = configure(found, spec.settings, f"{self.kind} {spec.name}")
            return settings.make(**context)
        return construct(found, spec.settings, spec.name, **{users_get: context[users_get]})

    def _plugged_in(self) -> dict[str, set[str]]:
        from importlib.metadata import entry_points  # Slow, and no built-in name needs it.

        places: dict[str, set[str]] = {}
        for point in entry_points(group=f"upsy_hw.{self.kind}s"):
            places.setdefault(point.name, set()).add(f"{point.module}:{point.attr}")
        return places

    def _import(self, place: str) -> Any:
        try:
            return resolve_name(place)
        except UpsyError:
            raise
        except (Exception, SystemExit) as error:
            module, _, name = place.partition(":")
            if isinstance(error, ModuleNotFoundError) and error.name == module:
                raise InputError(
                    f"The {self.kind} {place} is in no installed module. Install its package, or "
                    f"if it is in a file, write {module}.py:{name}."
                ) from error
            raise InputError(
                f"Loading the {self.kind} {place} raised {describe(error)}. Check that its package "
                f"is installed, or choose from: {', '.join(self.names())}."
            ) from error
