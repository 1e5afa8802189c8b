"""Maps the top-level ``configs/`` into the wheel. The metadata is in pyproject.toml."""

from setuptools import find_namespace_packages, find_packages, setup

config_folders = find_namespace_packages(include=['configs', 'configs.*'], exclude=['*__pycache__'])

setup(
    packages=find_packages(include=['mmseg_rpcc', 'mmseg_rpcc.*'])
    + [f'mmseg_rpcc.{folder}' for folder in config_folders],
    package_dir={'mmseg_rpcc.configs': 'configs'},
    package_data={'mmseg_rpcc': ['py.typed'], 'mmseg_rpcc.configs.plans': ['*.yaml']},
)
