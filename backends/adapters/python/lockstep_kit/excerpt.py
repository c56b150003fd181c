"""Copies from an adapter's own source the methods that a stand-alone program calls, and what they need."""

import ast
import dis
import inspect
import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from lockstep_binding import Unsupported
from lockstep_kit.adapter import Adapter

_KITS = ("lockstep_kit", "lockstep_binding")


@dataclass(frozen=True)
class _Statement:
    text: str
    binds: set[str]
    reads: set[str]
    has_effect: bool = False  # besides binding names, as setting an option has


class _WithoutTheKit(ast.NodeTransformer):
    """Drops annotations, which name the kit's types, but for the fields that a dataclass needs."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        is_setting = ast.unparse(node) == "lockstep_kit.WANTS_GPU"
        return ast.Constant(sys.modules["lockstep_kit"].WANTS_GPU) if is_setting else self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        is_field = [bool(node.decorator_list) and isinstance(one, ast.AnnAssign) for one in node.body]
        node.body = [one if keep else self.visit(one) for one, keep in zip(node.body, is_field, strict=True)]
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return ast.Assign([node.target], node.value, lineno=node.lineno) if node.value else node


def _parse(module: ModuleType) -> ast.Module:
    try:
        tree: ast.Module = _WithoutTheKit().visit(ast.parse(inspect.getsource(module)))
    except (OSError, TypeError):
        raise Unsupported(f"the source of {module.__name__} cannot be read") from None
    return tree


def _globals_read(code: CodeType) -> set[str]:
    names = {one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    return names.union(*(_globals_read(one) for one in code.co_consts if isinstance(one, CodeType)))


def _statement(text: str, has_effect: bool = False) -> _Statement:
    code = compile(text, "<excerpt>", "exec")
    binds = {one.argval for one in dis.get_instructions(code) if one.opname == "STORE_NAME"}
    return _Statement(text, binds, _globals_read(code), has_effect or not binds)


def _is_literal(value: Any) -> bool:
    if type(value) in (tuple, list, dict):
        return all(map(_is_literal, value.items() if isinstance(value, dict) else value))
    return type(value) in (bool, int, str, bytes, type(None))


def _is_kit(module: str) -> bool:
    return module.partition(".")[0] in _KITS


def _uses_kit(module: ModuleType) -> bool:
    """If so it is part of the adapter, and not of its library."""
    homes = (
        value.__name__ if isinstance(value, ModuleType) else value.__module__
        for value in vars(module).values()
        if issubclass(type(value), type | ModuleType) or type(value) is type(_uses_kit)
    )
    return any(_is_kit(str(home)) for home in homes)


def _kit_name(name: str, value: Any) -> _Statement:
    if _is_literal(value):
        return _statement(f"{name} = {value!r}")
    if isinstance(value, type) and issubclass(value, Exception):
        return _statement(f"class {name}(Exception):\n    pass")
    return _Statement("", {name}, set(_KITS))


def _imported(node: ast.Import | ast.ImportFrom, scope: Any, seen: set[ModuleType]) -> Iterator[_Statement]:
    """One statement for each name. A module of the adapter's takes the place of its import."""
    origin = "." * node.level + (node.module or "") if isinstance(node, ast.ImportFrom) else ""
    for alias in node.names:
        name = alias.asname or alias.name.partition(".")[0]
        value = scope.get(name)
        home = value if isinstance(value, ModuleType) else sys.modules.get(origin)
        if home and _is_kit(home.__name__):
            names = [one for one in vars(home) if one in scope] if name == "*" else [name]
            yield from (_kit_name(one, scope[one]) for one in names)
        elif home and _uses_kit(home):
            yield from _top_level(home, seen)
            yield from [_kit_name(name, value)] if home is value or alias.asname else []
        elif origin:
            yield _statement(f"from {origin} import {ast.unparse(alias)}")
        else:  # Importing a library may be what sets it up.
            yield _statement(f"import {ast.unparse(alias)}", alias.name not in sys.stdlib_module_names)


def _top_level(module: ModuleType, seen: set[ModuleType]) -> Iterator[_Statement]:
    if module in seen or _is_kit(module.__name__):
        return
    seen.add(module)
    scope, tree = vars(module), _parse(module)
    yield _statement(f"__file__ = {scope.get('__file__')!r}")
    for node in tree.body[ast.get_docstring(tree) is not None :]:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield from _imported(node, scope, seen) if getattr(node, "module", "") != "__future__" else []
            continue
        whole = _statement(ast.unparse(node), isinstance(node, ast.If | ast.Try | ast.With | ast.For))
        # By value, since what chose it, such as the command line, will not be there.
        if (
            isinstance(node, ast.Assign)
            and whole.binds
            and all(_is_literal(scope.get(n, ...)) for n in whole.binds)
        ):
            yield from (_statement(f"{name} = {scope[name]!r}") for name in sorted(whole.binds))
        else:
            yield whole


def _needed(statements: list[_Statement], names: set[str]) -> list[str]:
    """Those that bind the names or have an effect, and those that they need in turn."""
    of_kit: set[str] = set(_KITS)
    for _ in statements:
        found = {name for one in statements if one.reads & of_kit for name in one.binds}
        if found <= of_kit:
            break
        of_kit |= found
    rest = [one for one in statements if not one.reads & of_kit]
    kept: list[_Statement] = []
    while len(more := [one for one in rest if one.has_effect or one.binds & names]) > len(kept):
        kept, names = more, names.union(*(one.reads for one in more))
    for name in sorted(names & of_kit):
        raise Unsupported(f"the adapter's methods use {name}, which needs the kit; set its `alone`")
    texts = dict.fromkeys(one.text for one in kept)
    return [f"\n\n{text}\n\n" if text.startswith(("def ", "class ", "@")) else text for text in texts]


class _Members:
    """Those of the adapter that are needed, as the body of one class."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.texts: dict[str, str] = {}
        self.seen: set[str] = set()

    def add(self, name: str, owners: tuple[type, ...], prefix: str = "") -> None:
        if prefix + name in self.seen:
            return
        self.seen.add(prefix + name)
        text, rest = self.source(name, owners)
        for used in re.findall(r"\bself\.(\w+)", text):
            self.add(used, type(self.adapter).__mro__)
        for used in sorted(_statement(text).reads & vars(owners[-len(rest) - 1]).keys() if rest else []):
            self.add(used, owners)
        for used in re.findall(r"\bsuper\(\)\.(\w+)", text):
            self.add(used, rest, f"{prefix}base_")
        text = text.replace("super().", f"self.{prefix}base_")
        self.texts[prefix + name] = text.replace(f"def {name}(", f"def {prefix}{name}(", 1)

    def source(self, name: str, owners: tuple[type, ...]) -> tuple[str, tuple[type, ...]]:
        """Its text, and the classes in which `super` then looks."""
        adapter = self.adapter
        owner = next((one for one in owners if name in vars(one)), None)
        if name == "dtypes" and owner is Adapter:
            return f"dtypes = {adapter.spell_dtypes()}", ()
        if _is_literal(value := inspect.getattr_static(adapter, name, ...)):
            return f"{name} = {value!r}", ()
        if owner is None:  # It is set when the adapter is made.
            self.add("__init__", owners)
            return "", ()
        if owner is object:
            return f"def {name}(self):\n    pass", ()
        classes = (
            one for one in ast.walk(_parse(sys.modules[owner.__module__])) if isinstance(one, ast.ClassDef)
        )
        body = next((one.body for one in classes if one.name == owner.__name__), [])
        texts = [text for text in map(ast.unparse, body) if name in _statement(text).binds]
        needs_kit = _is_kit(owner.__module__) and name not in (
            "upload",
            "scalar",
            "download",
            "compile",
            "type_of",
        )
        if (
            not texts
            or needs_kit
            or (name == "__init__" and len(inspect.signature(vars(owner)[name]).parameters) > 1)
        ):
            raise Unsupported(f"the adapter's {name} cannot be copied; set its `alone`")
        return "\n".join(texts), owners[owners.index(owner) + 1 :]


def _search_path(text: str) -> list[str]:
    """A library that lies beside the adapter is found only because Python looks there."""
    folder = Path(sys.path[0]).resolve()
    names = re.findall(r"^\s*(?:import|from) (\w+)", text, re.MULTILINE)
    is_beside = any((folder / name).is_dir() or any(folder.glob(f"{name}.*")) for name in names)
    return [f"sys.path.append({str(folder)!r})"] if is_beside else []


def excerpt(adapter: Adapter, user: str) -> tuple[list[str], str]:
    """The statements that go before `imports`, and a class with all that `user` asks of `adapter`."""
    members, classes = _Members(adapter), type(adapter).__mro__
    for name in re.findall(r"\badapter\.(\w+)\(", user):
        members.add(name, classes)
    name = classes[0].__name__
    body = textwrap.indent("\n\n".join(filter(None, members.texts.values())), "    ")
    copy = ast.unparse(ast.parse(f"class {name}:\n{body}"))
    seen: set[ModuleType] = set()
    statements = [one for owner in classes[:-1] for one in _top_level(sys.modules[owner.__module__], seen)]
    setup = _needed(statements, _statement(copy).reads)
    text = "\n".join([*setup, adapter.imports, copy])
    if re.search(r"\b(exit|SystemExit)\b", text):  # with status 1, which would claim the fault
        guarded = textwrap.indent("\n".join(setup), "    ")
        setup = [f"try:\n{guarded}\n    pass\nexcept SystemExit:\n    cannot_tell(*sys.exc_info())"]
    arguments = [f"sys.argv = {sys.argv!r}"] if "argv" in text else []
    return [*_search_path(text), *arguments, *setup], f"{copy}\n\n\nadapter = {name}()"
