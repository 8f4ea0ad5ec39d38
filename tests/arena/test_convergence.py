"""`plot_convergence` draws solvers, runs and a user's curves, with a band over seeds."""

import numpy as np
import pytest

import counterplay as cp
from counterplay.arena import convergence


@pytest.fixture
def panels(monkeypatch):
    def plotted(*given, **options):
        figures = []
        monkeypatch.setattr(convergence, "save_figure", lambda figure, _: figures.append(figure))
        cp.plot_convergence(*given, "unused.png", **options)
        return figures[0].axes

    return plotted


def test_a_folder_of_seeds_gives_a_line_for_each_beside_other_runs(panels, tmp_path):
    for seed in range(2):
        (tmp_path / f"seed-{seed}").mkdir()
        solution = cp.solve("kuhn", "mccfr", 100, seed=seed, curve=True)
        solution.save(tmp_path / f"seed-{seed}" / "checkpoint.safetensors")
    (panel,) = panels([tmp_path, [(1, 0.5), (10, 0.1)]], over="steps")
    assert len(panel.get_lines()) == 3


def test_seeds_get_their_median_in_a_band_where_all_were_measured(panels):
    seeds = [[(1, height), (100, height / 100)] for height in (1, 2, 8)]
    seeds[0].append((1000, 0.001))
    (panel,) = panels({"_mine $x$": seeds}, over="steps")
    steps, heights = panel.get_lines()[0].get_data()
    assert heights == pytest.approx(2 / steps)
    assert steps[[0, -1]] == pytest.approx([1, 100])
    band = panel.collections[0].get_paths()[0].vertices
    assert (band[:, 1].min(), band[:, 1].max()) == pytest.approx((0.01, 8))
    assert [text.get_text() for text in panel.get_legend().get_texts()] == ["_mine $x$"]


def test_seeds_with_no_stretch_in_common_are_drawn_apart(panels):
    (panel,) = panels({"mine": [[(1, 0.5), (2, 0.4)], [(3, 0.3), (4, 0.2)]]}, over="seconds")
    (line,) = panel.get_lines()
    assert np.array_equal(line.get_xdata(), [1, 2, np.nan, 3, 4], equal_nan=True)
    assert not panel.collections


def test_seeds_that_share_only_one_step_are_marked(panels):
    (panel,) = panels({"mine": [[(5, 0.5)], [(5, 0.3)]]}, over="steps")
    assert panel.get_lines()[0].get_marker() == "."


def test_the_axis_can_stop_above_an_exact_solver(panels):
    (panel,) = panels([(1, 2.0), (9, 1e-14)], over="steps", least=0.01)
    assert panel.get_ylim() == pytest.approx((0.01, 2.6))


def test_a_run_is_read_from_its_agent_or_its_folder(panels, tmp_path):
    run = cp.train("kuhn", "psro", out=tmp_path, rounds=2, iterations=1, check_games=2)
    solved = cp.solve("kuhn", iterations=5, curve=True)
    by_steps, by_seconds = panels([run, tmp_path, solved])
    of_agent, of_folder, of_solver = (line.get_xydata() for line in by_steps.get_lines())
    assert np.array_equal(of_agent, of_folder)
    assert of_agent[-1] == pytest.approx([2, cp.exploitability("kuhn", run)])
    assert np.array_equal(of_solver, solved.curve[:, ::2])
    assert by_seconds.get_lines()[0].get_xdata()[-1] == 60 * run.history[-1]["minutes"]


@pytest.mark.parametrize(
    "curve", [[(1, 0.5)], [(2, 2, 0.5), (1, 1, 0.4)], [(1, 1, np.nan)], [(1, 1, -0.1)]]
)
def test_an_unsound_curve_is_refused(panels, curve):
    with pytest.raises(ValueError, match=r"a curve has rows of \(steps, seconds, exploitability\)"):
        panels({"mine": curve})
