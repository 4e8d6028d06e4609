"""The libraries hold the survey, and nothing of what only the command needs."""

import re

import pytest
from harness import LIB, run


@pytest.mark.parametrize("library", ["liblartune.so", "liblartune.a"])
def test_the_survey_calls_no_heavy_library(library):
    assert "survey_take" in run("nm", "--defined-only", LIB / library).stdout
    called = run("nm", "--undefined-only", LIB / library).stdout
    assert "json_" in called
    assert not re.findall(r" U (?:fftw|XG|LAPACK|METIS|archive_|_Z)\w*", called)
