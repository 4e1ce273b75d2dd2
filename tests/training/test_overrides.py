import pytest

from jointud_plugin.training.overrides import UnknownSetting, overridden

CONFIG = {
    "random_seed": 1,
    "numpy_seed": 1,
    "pytorch_seed": 1,
    "udpipe": None,
    "trainer": {"type": "t", "epochs": 9, "optimizer": {"type": "adam", "lr": 1, "betas": [1, 2]}},
}


def seeds(config):
    return [config[f"{name}_seed"] for name in ("random", "numpy", "pytorch")]


def test_every_seed_follows_the_random_seed_unless_it_was_set():
    assert seeds(overridden(CONFIG, {"random_seed": 2})) == [2, 2, 2]
    assert seeds(overridden(CONFIG, {"numpy_seed": 1, "random_seed": 2})) == [2, 1, 2]
    assert seeds(overridden(CONFIG | {"pytorch_seed": 7}, {"random_seed": 2})) == [2, 2, 7]
    sweep = overridden({"experiment": CONFIG}, {"experiment.random_seed": 3})
    assert seeds(sweep["experiment"]) == [3, 3, 3] and seeds(CONFIG) == [1, 1, 1]


def test_a_nested_object_changes_only_what_it_names():
    nested = overridden(CONFIG, {"trainer": {"epochs": 2, "optimizer": {"lr": 3}}})
    assert nested == overridden(CONFIG, {"trainer.epochs": 2, "trainer.optimizer.lr": 3})
    assert nested["trainer"]["optimizer"] == {"type": "adam", "lr": 3, "betas": [1, 2]}


@pytest.mark.parametrize(
    "changes",
    [{"trainer": {"optimizer": {"type": "sgd"}}}, {"trainer.optimizer": {"type": "sgd"}}],
)
def test_another_part_replaces_the_old_one_whole(changes):
    assert overridden(CONFIG, changes)["trainer"]["optimizer"] == {"type": "sgd"}


def test_a_dotted_key_reaches_into_null_blocks_and_lists():
    changed = overridden(CONFIG, {"udpipe.parser": True, "trainer.optimizer.betas.1": 5})
    assert changed["udpipe"] == {"parser": True}
    assert changed["trainer"]["optimizer"]["betas"] == [1, 5]


@pytest.mark.parametrize("key", ["trainr.epochs", "trainer.epochs.x", "trainer.optimizer.betas.2"])
def test_a_key_that_leads_nowhere_is_refused(key):
    with pytest.raises(UnknownSetting, match=f"no setting {key}"):
        overridden(CONFIG, {key: 1})
