"""Reads a plan file."""

from __future__ import annotations

import itertools
import re
from pathlib import Path
from typing import Any, Iterator, NamedTuple

import yaml

from ..errors import UsageError, require_choice

_METHOD_KEYS = ('config', 'options', 'sweep', 'source', 'source_options', 'train')
_PLAN_KEYS = ('title', 'methods', 'shifts', 'backbones', 'seeds', 'metrics', *_METHOD_KEYS[1:-1])
_RETYPED = (':int', ':float', ':bool', ':null')
_TEXT_KEYS = ('title', 'shifts', 'backbones', 'metrics')


class Cell(NamedTuple):
    """One run: a row of the table, on one shift, with one seed."""

    method: str
    backbone: str
    setting: str
    """The swept values, as text."""
    shift: str
    seed: int
    config: str
    options: dict[str, Any]
    source: str | None
    source_options: dict[str, Any]
    train: bool | None


class Plan(NamedTuple):
    title: str
    cells: list[Cell]
    metrics: list[str]


class _Loader(yaml.SafeLoader):
    """Reads values as ``--cfg-options`` does, and refuses a repeated key, which YAML would drop."""

    yaml_implicit_resolvers = {
        first: [each for each in resolvers if not each[0].endswith((':bool', ':timestamp'))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        for key, _ in node.value:
            if keys.count(key.value) > 1:
                raise yaml.MarkedYAMLError(
                    problem=f'{key.value} is there twice', problem_mark=key.start_mark
                )
        for key, value in node.value:
            names = value.value if isinstance(value, yaml.SequenceNode) else [value]
            # Names stay as they are written: 1.10 is not 1.1.
            for name in (key, *(names if key.value in _TEXT_KEYS else ())):
                if name.tag.endswith(_RETYPED) and name.value:
                    name.tag = 'tag:yaml.org,2002:str'
        return super().construct_mapping(node, deep)


for _tag, _pattern in dict(
    bool='true|false|True|False|TRUE|FALSE',
    null='None',
    float=r'[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+',
).items():
    _Loader.add_implicit_resolver(f'tag:yaml.org,2002:{_tag}', re.compile(f'^({_pattern})$'), None)


def read_plan(path: Path) -> Plan:
    try:
        return _plan(yaml.load(path.read_bytes(), _Loader), path)
    except (yaml.YAMLError, UsageError) as error:
        raise UsageError(f'{path}: {error}') from error


def _plan(plan: Any, path: Path) -> Plan:
    plan = _mapping(plan, 'a plan', _PLAN_KEYS)
    methods = plan.get('methods')
    if not methods:
        raise UsageError('a plan needs methods: a name and a config for each')
    seeds = _distinct(plan.get('seeds', [0]), 'seeds')
    if not all(type(seed) is int and seed >= 0 for seed in seeds):
        raise UsageError(f'seeds are whole numbers; got {seeds}')
    cells = [
        cell
        for name, method in _mapping(methods, 'methods').items()
        for cell in _cells(str(name), method, plan, seeds, path.parent)
    ]
    metrics = _distinct(plan['metrics'], 'metrics') if plan.get('metrics') else []
    return Plan(str(plan.get('title') or path.stem), cells, list(map(str, metrics)))


def _cells(name: str, method: Any, plan: dict, seeds: list[int], folder: Path) -> Iterator[Cell]:
    method = _mapping(
        dict(config=method) if isinstance(method, str) else method, name, _METHOD_KEYS
    )
    if not isinstance(method.get('config'), str):
        raise UsageError(f'{name} needs a config')
    if not isinstance(method.get('train'), (bool, type(None))):
        raise UsageError(f'train is true or false; {name} has {method["train"]!r}')
    options, source_options, sweep = (
        {**_mapping(plan.get(key), key), **_mapping(method.get(key), key)}
        for key in ('options', 'source_options', 'sweep')
    )
    shifts, backbones = (_distinct(plan.get(key, ['']), key) for key in ('shifts', 'backbones'))
    settings = itertools.product(*(_distinct(values, key) for key, values in sweep.items()))
    source = method.get('source', plan.get('source'))
    if len(shifts) > 1 and '{shift}' not in method['config']:
        raise UsageError(f"{name}'s config needs {{shift}} in its name, or every shift is the same")
    for backbone, values, shift, seed in itertools.product(backbones, settings, shifts, seeds):
        swept = dict(zip(sweep, values))
        yield Cell(
            method=name,
            backbone=str(backbone),
            setting=', '.join(f'{key}={value}' for key, value in swept.items()),
            shift=str(shift),
            seed=seed,
            config=_config(method['config'], shift, folder),
            options={**options, **swept},
            source=source and _config(str(source), shift, folder),
            source_options=source_options,
            train=method.get('train'),
        )


def _config(name: str, shift: Any, folder: Path) -> str:
    """A config beside the plan comes before a shipped one."""
    name = name.replace('{shift}', str(shift))
    return str(folder / name) if (folder / name).is_file() else name


def _mapping(value: Any, name: str, keys: tuple[str, ...] | None = None) -> dict:
    if not isinstance(value, (dict, type(None))):
        raise UsageError(f'{name} must be lines of "key: value"; got {value!r}')
    for key in value if value and keys else ():
        require_choice(f'each key of {name}', key, keys or ())
    return value or {}


def _distinct(value: Any, name: str) -> list:
    values = value if isinstance(value, list) else [value]
    if value is None or not values or len({repr(each) for each in values}) < len(values):
        raise UsageError(f'{name} needs a list of different values; got {value!r}')
    return values
