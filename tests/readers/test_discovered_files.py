"""A written plug-in is the model that was searched, and text from the log stays text in it."""

import ast
import io
import tokenize

import numpy as np
import pytest
from scipy.special import ndtr, softmax

from readers.discovery.candidates import Candidate, ModelChange, ModelSpace
from readers.discovery.fitting.panel import ChoicePanel
from readers.discovery.fitting.probabilities import log_likelihoods
from readers.discovery.fitting.quadratics import IndependentPopulation
from readers.discovery.library.catalogue import library_for
from readers.discovery.library.columns import LogContents
from readers.discovery.plug_in import as_written, plug_in_source
from readers.sampling.likelihood import PlayerRecord
from tests import planted_choosers as planted
from tests.support import some
from warehouse.query.decisions import Decision

MARK = "Z9("  # every hostile name has it, and no identifier can
OPTIONS = [
    f"'''\"\"\"\n{MARK})#",
    f"'+{MARK})+'",
    f"\\{MARK}\r\u2028\x00",
    f"日本{MARK}",
    f"中国{MARK}",
]
AMOUNT, ODDS, CUE, STATE = (
    f"{name}']\n{MARK})#{{}}" for name in ("amount", "odds", "cue", "class")
)
PAID, NOTE = f"paid\n{MARK}{{0}}", f'note"{MARK}'


def awkward_decision(rng):
    """Offers and kinds vary, some choices are forced, and cells and whole results are missing."""
    offered = [OPTIONS[i] for i in rng.permutation(5)[: rng.integers(1, 5)]]
    state = {
        AMOUNT: [None if rng.random() < 0.1 else rng.normal(0, 300) for _ in offered],
        ODDS: rng.random(len(offered)).tolist(),
        CUE: OPTIONS[rng.integers(2)],
        STATE: rng.normal(1000, 5),
    }
    result = {PAID: rng.normal(0, 0.001), NOTE: OPTIONS[rng.integers(2)]}
    return Decision(
        None,
        OPTIONS[rng.integers(2)],
        offered,
        offered[rng.integers(len(offered))],
        {name: value for name, value in state.items() if rng.random() < 0.9},
        {name: value for name, value in result.items() if rng.random() < 0.7},
    )


@pytest.fixture(scope="module")
def awkward():
    rng = np.random.default_rng(0)
    lengths = [[20, 3], [14], [1, 9, 17]]
    return [
        PlayerRecord([[awkward_decision(rng) for _ in range(n)] for n in own], [""] * len(own), 0)
        for own in lengths
    ]


def with_needs(space, model, name):
    for need in model.lacks(space.library[name]):
        provider = next(one for one in space.library.values() if need in one.provided)
        model = with_needs(space, model, provider.name)
    return space.changed(model, ModelChange("add", name))


@pytest.fixture(scope="module")
def written(awkward):
    """Models that between them hold every component, each with a population and its file."""
    rng = np.random.default_rng(1)
    space = ModelSpace(library_for(LogContents(awkward)))
    waiting, found = list(rng.permutation(np.array(list(space.library), object))), []
    while waiting:
        model = Candidate()
        for name in ["perseveration", *waiting[:6]]:
            model = with_needs(space, model, name)
        waiting = [name for name in waiting if name not in model.names]
        model = model._replace(constants=frozenset(model.traits[1::3]))
        mean = np.array([one.prior_mean for one in model.parameters])
        is_trait = np.isin(model.parameter_names, model.traits)
        population = IndependentPopulation(rng.normal(mean, 0.3), 0.3 * is_trait)
        population = as_written(model, population)
        found.append((model, population, plug_in_source(OPTIONS[0], model, population)))
    return found


def test_every_component_gives_the_same_likelihood_in_the_file_as_in_the_search(awkward, written):
    rng = np.random.default_rng(2)
    for model, population, source in some(written):
        deviations = rng.standard_normal((1, 3, len(model.parameters))).repeat(len(awkward), axis=0)
        panel = ChoicePanel.of(awkward, model.components)
        searched = log_likelihoods(model, panel, population.at(deviations))
        traits = planted.traits_at_quantiles(source, ndtr(deviations[0][:, population.sd > 0]))
        in_file = [
            planted.log_probabilities_in_file(source, traits, record.sessions).sum(axis=0)
            for record in awkward
        ]
        np.testing.assert_allclose(searched, in_file, rtol=1e-4, err_msg=str(model.names))


def test_the_awkward_log_calls_on_every_family_of_component(written):
    names = " ".join(name for model, _, _ in written for name in model.names)
    for words in (
        "delta,Kalman,two learning,forgetting,counterfactual,uncertainty,Thompson,novelty,trace,win-stay,"
        "bias for,position,motor,rotation,weight on,curvature,loss aversion,discounting,weighting,as part of,"
        "effect of,memory for,temperature,practice,lapse"
    ).split(","):
        assert words in names


def test_text_from_the_log_is_only_in_literals_and_comments(written):
    for _, _, source in some(written):
        tokens = list(tokenize.generate_tokens(io.StringIO(source).readline))
        code = [one.string for one in tokens if one.type not in (tokenize.STRING, tokenize.COMMENT)]
        assert MARK not in "".join(code)
        assert all(line.isprintable() for line in source.split("\n"))
        tree = ast.parse(source)
        imports = [one for one in ast.walk(tree) if isinstance(one, ast.Import | ast.ImportFrom)]
        assert list(map(ast.unparse, imports)) == ["import numpy as np", "from scipy import stats"]
        assert (
            ast.literal_eval(next(n for n in tree.body if isinstance(n, ast.Assign)).value)
            == OPTIONS[0]
        )


def test_names_that_look_alike_in_ascii_get_parameters_of_their_own(awkward):
    biases = [one for one in library_for(LogContents(awkward)) if one.name.startswith("bias for")]
    assert len({one.parameters[0].name for one in biases}) == len(OPTIONS)


def test_the_delta_rule_with_forgetting_and_perseveration_is_the_textbooks():
    records = planted.records_of(planted.sticky_learner, 2, np.random.default_rng(0), trials=30)
    space, model = ModelSpace(library_for(LogContents(records))), Candidate()
    for name in ("delta rule (reward)", "forgetting", "perseveration"):
        model = with_needs(space, model, name)
    beta, alpha, initial, decay, stickiness = 3.0, 0.3, 0.4, 0.2, 0.7
    named = zip(model.parameters, (beta, alpha, initial, decay, stickiness), strict=True)
    point = np.tile([parameter.link.to_link(value) for parameter, value in named], (2, 1, 1))

    values, last, expected = np.full(3, initial), np.zeros(3), 0.0
    for decision in records[0].sessions[0]:
        chosen = np.array(planted.ARMS) == decision.chosen
        expected += np.log(softmax(beta * values + stickiness * last)[chosen].item())
        learnt = alpha * (decision.result["reward"] - values)
        values, last = values + np.where(chosen, learnt, decay * (initial - values)), chosen
    found = log_likelihoods(model, ChoicePanel.of(records, model.components), point)
    assert found[0, 0] == pytest.approx(expected, rel=1e-5)
