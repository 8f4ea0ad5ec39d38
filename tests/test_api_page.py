"""Every public name is on the API page, with a whole docstring whose example is true."""

import doctest
import inspect
import re

import pytest

import counterplay as cp
from docs.tools.docstrings import attribute_meaning, docstring_of, signature_of
from docs.tools.public import ENTRIES
from tests.helpers import ROOT
from tests.test_manual import PAGES, readers_folder  # noqa: F401  (a fixture)

CLASSES = {entry.name: entry for entry in ENTRIES if inspect.isclass(entry.thing)}
FUNCTIONS = {entry.name: entry.thing for entry in ENTRIES if entry.is_called} | {
    f"{entry.name}.{method}": getattr(entry.thing, method)
    for entry in ENTRIES
    for method in entry.methods.split()
}
DOCUMENTED = {name: entry.thing for name, entry in CLASSES.items()} | FUNCTIONS
PAGES_WITHOUT_OPTIONS = {
    *("README.md", "index.md", "tutorial.md", "glossary.md", "api.md", "shipped.md"),
    *("figures.md", "fixed-pairs.md", "architecture.md", "inside-search.md"),
}


def test_every_exported_name_is_listed():
    listed = {entry.path.partition(".")[0] for entry in ENTRIES}
    assert set(cp.__all__) - listed == set()


def test_every_page_with_options_is_linked():
    linked = set(re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/api.md").read_text("utf-8")))
    assert set(PAGES) - PAGES_WITHOUT_OPTIONS - linked == set()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_docstring_has_the_arguments_the_result_and_an_example(name):
    function = FUNCTIONS[name]
    docstring = docstring_of(function)
    signature = signature_of(function)
    lacking = [each for each in signature.parameters if each not in docstring.meanings("Args")]
    has_result = not inspect.isclass(function) and signature.return_annotation not in (None, "None")
    if has_result and not docstring.sections.get("Returns"):
        lacking.append("Returns")
    if ">>>" not in docstring.sections.get("Example", ""):
        lacking.append("Example")
    assert docstring.prose
    assert lacking == []


@pytest.mark.parametrize("name", CLASSES)
def test_a_class_explains_its_attributes(name):
    entry = CLASSES[name]
    attributes = entry.attributes.split()
    assert docstring_of(entry.thing).prose
    assert [each for each in attributes if not attribute_meaning(entry.thing, each)] == []


@pytest.mark.usefixtures("readers_folder")
@pytest.mark.parametrize("name", DOCUMENTED)
def test_an_example_is_true(name):
    source = docstring_of(DOCUMENTED[name]).sections.get("Example", "")
    names = {"cp": cp, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(source, names, name, filename=None, lineno=0)
    report = []
    doctest.DocTestRunner(verbose=False).run(example, out=report.append)
    assert not report, "".join(report)


def test_the_listed_attributes_exist(tmp_path):
    from counterplay.arena.roshambo import RoShamBo
    from counterplay.sb3 import SelfPlay

    state = cp.load("kuhn").new_state(0)
    played = []
    result = cp.match("kuhn", ["random"] * 2, 2, on_game=played.append)
    bot = cp.agent("uct:simulations=10", "rps")
    pool = cp.OpponentPool("kuhn")
    table = cp.tournament("kuhn", ["random", "easy"], 2, workers=1)
    things = {
        "cp.Game": state.game,
        "cp.State": state,
        "cp.View": state.view(0),
        "cp.Agent": bot,
        "cp.MatchResult": result,
        "cp.PlayedGame": played[0],
        "cp.Solution": cp.solve("kuhn", iterations=1),
        "cp.OpponentPool": pool,
        "cp.Interrupted": cp.Interrupted(None),
        "counterplay.sb3.SelfPlay": SelfPlay(pool),
        "Analysis": bot.search(bot.game.new_state().view(0)),
        "Resolution": cp.envs.puyo.resolve(["RRRR.."]),
        "Chain": cp.envs.puyo.best_chain("RR....", "RR"),
        "Spot": cp.solve_spot("KsTh7s4d2s", iterations=1),
        "Evaluation": cp.evaluate("random", "kuhn", games=2, rungs=["random"]),
        "Tournament": table,
        "Standing": table.nash["easy"],
        "Mixture": cp.mixture("kuhn", ["random"]),
        "Found": cp.exploit("kuhn", "random"),
        "LowerBound": cp.local_best_response("limit-holdem", "always-fold", 2),
        "PolicyNetwork": cp.train("kuhn", "ppo", out=tmp_path, rounds=1, updates=1, games=8),
        "Rollouts": cp.rollouts("kuhn", "random", 1),
        "RoShamBo": RoShamBo("", 2, 0, (0, 0), {"rockbot": 0}),
    }
    assert set(things) == {entry.name for entry in ENTRIES if entry.attributes}
    for name, thing in things.items():
        entry = CLASSES[name]
        assert isinstance(thing, entry.thing), name
        assert [each for each in entry.attributes.split() if not hasattr(thing, each)] == []


def test_a_docstring_is_read_whole():
    def sample(low, high, *names, **options):
        """One line.

        Args:
            low, high: The ends: both count,
                even on a second line.
            *names: Some.

        Returns:
            A number.
        """

    docstring = docstring_of(sample)
    ends = "The ends: both count, even on a second line."
    assert docstring.prose == "One line."
    assert docstring.meanings("Args") == {"low": ends, "high": ends, "names": "Some."}
    assert docstring.sections["Returns"] == "A number."
