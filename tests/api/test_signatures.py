"""Every public callable names its options, explains them, and takes exactly those."""

import inspect
import re
import subprocess
import sys
from typing import get_args

import pytest

import pagekin
import pagekin.datatrove
from pagekin.engine.api.extract_arguments import Request
from pagekin.engine.settings import keywords, options
from pagekin.engine.settings.measures import MEASURES

BUILT_BY_USERS = ("Extraction", "TemplateClusterer", "UrlClassifier", "TemplateFilter", "TextExtractor")


def public(module, prefix=""):
    for name in module.__all__:
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public(value, f"{name}.")
        elif not inspect.isclass(value):
            yield prefix + name, value
        else:
            for method, function in inspect.getmembers(value, inspect.isroutine):
                is_ours = (getattr(function, "__module__", None) or "").startswith("pagekin")
                # datatrove calls the other methods of its steps.
                is_called = not method.startswith("_") and module is not pagekin.datatrove
                if is_ours and (is_called or (method == "__init__" and name in BUILT_BY_USERS)):
                    yield f"{prefix}{name}.{method}", function


CALLABLES = dict([*public(pagekin), *public(pagekin.datatrove)])


def parameters(function):
    return {name: each for name, each in inspect.signature(function).parameters.items() if name != "self"}


@pytest.mark.parametrize("name", CALLABLES)
def test_the_docstring_explains_each_parameter_of_the_signature(name):
    given = parameters(CALLABLES[name])
    assert all(each.kind != each.VAR_KEYWORD and each.annotation != each.empty for each in given.values())
    summary, _, arguments = (inspect.getdoc(CALLABLES[name]) or "").partition("\nArgs:")
    assert summary
    assert sorted(re.findall(r"(?m)^    \*?(\w+): \S", arguments)) == sorted(given)


class Reached(Exception):
    pass


WITH_OPTIONS = [name for name, function in CALLABLES.items() if hasattr(function, "__signature__")]


@pytest.fixture(scope="module")
def templates():
    return pagekin.cluster(["<p>a", "<p>b"]).matcher()


@pytest.mark.parametrize("name", WITH_OPTIONS)
def test_the_options_of_the_signature_are_those_that_the_work_takes(name, templates, tmp_path, monkeypatch):
    def note_allowed(given, allowed):
        raise Reached(allowed)

    function = CALLABLES[name]
    own, every = parameters(function.__wrapped__), parameters(function)
    values = {"templates": templates, "output": tmp_path / "out.jsonl", "label_field": "label"}
    required = {key: values.get(key, "<p>") for key, each in every.items() if each.default is each.empty}
    monkeypatch.setattr(options, "refuse_unknown", note_allowed)
    with pytest.raises(Reached) as reached:
        (pagekin.Extraction if name == "Extraction.__init__" else function)(**required)
    is_extraction = name.lower().startswith("extract")
    named = every.keys() - own.keys() - set(Request._fields if is_extraction else ())
    assert named == set(reached.value.args[0]) - own.keys()
    with pytest.raises(pagekin.UsageError, match=r"unknown option 'treshold'"):
        function(**required, treshold=0.5)


def test_a_misspelt_keyword_of_the_function_itself_gets_a_hint():
    with pytest.raises(pagekin.UsageError, match="did you mean 'describe'"):
        pagekin.cluster("<p>", descibe=False)


def test_the_types_list_what_the_code_knows():
    assert get_args(keywords.Measure) == tuple(MEASURES)
    own = set(keywords.names_of(keywords.ExtractOptions)) - set(keywords.names_of(keywords.ClusteringOptions))
    assert own == set(Request._fields)


def test_none_means_the_default_in_extract():
    page = "<article><p>The tide came in slowly, and the <a href='/b'>boats</a> rose with it.</p></article>"
    every = dict.fromkeys(parameters(pagekin.extract).keys() - {"inputs"})
    assert pagekin.extract(page, **every).equals(pagekin.extract(page))


def test_it_works_where_python_drops_docstrings():
    program = (
        "from pagekin.engine.settings.signatures import with_options, keywords; import inspect, typing\n"
        "def run(**options: typing.Unpack[keywords.DevicesOption]): 'Args:'\n"
        "print(*inspect.signature(with_options(run)).parameters)"
    )
    assert subprocess.check_output([sys.executable, "-OO", "-c", program], text=True) == "devices\n"
