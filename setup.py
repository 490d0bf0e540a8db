"""Hands the requirements, extras and console scripts in settings.ini to setuptools."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

settings = ConfigParser(default_section="none")
settings.read(Path(__file__).with_name("settings.ini"), encoding="utf-8")

setup(
    install_requires=settings["DEFAULT"]["requirements"].split(),
    extras_require={name: wanted.split() for name, wanted in settings["extras"].items()},
    entry_points={
        "console_scripts": settings["DEFAULT"]["console_scripts"].split(),
        "nbdev": ["bearing_vns=bearing_vns._modidx:d"],
    },
)
