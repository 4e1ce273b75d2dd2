"""The paper's model against a plain, word-by-word reading of its equations."""

import pytest
import torch
from helpers import EXPERIMENTS, build, conllu, fit, write
from torch import nn

from jointud_plugin.coding.casing import casing
from jointud_plugin.coding.words import Words
from jointud_plugin.tasks.lemmas import LemmaQuestion
from jointud_plugin.ud.features import split_features

PAPER = EXPERIMENTS / "sv_talbanken.jsonnet"
TREEBANK = conllu(
    "Hundarna hund NOUN _ Case=Nom|Number=Plur, är vara AUX _ Tense=Pres, 3 3 NUM",
    "såg se VERB _ Tense=Past|Number[psor]=Sing, hundarna hund NOUN _ Number=Plur",
)


def ids(network, text):
    return torch.tensor([network.scheme.words.alphabet.index(c) + 2 for c in text])


def word_states(network, forms):
    """§3.1 and §3.2."""
    characters, vectors = network.words.characters, []
    for form in forms:
        spelled = characters.embedding(ids(network, form))
        word = network.scheme.words.tables["words"].index(form.lower()) + 2
        parts = [
            torch.eye(8)[casing(form)],
            network.words.embedders["vectors"](Words(None, {"words": torch.tensor(word)})),
            characters.lstm.rightwards(spelled)[0][-1],
            characters.lstm.leftwards(spelled.flip(0))[0][-1],
        ]
        vectors.append(torch.cat(parts))
    states = torch.stack(vectors)
    assert states.shape[1] == 358 and len(network.encoder.layers) == 3
    for layer in network.encoder.layers:
        states = layer(states)[0]
    assert states.shape[1] == 150
    return states


def decoder_steps(network, form, state):
    """§3.3.2, with torch's own GRU on the concatenated input. Send it the previous character."""
    decoder, embedding = network.lemma, network.words.characters.embedding
    blocks = [decoder.from_word, decoder.from_character, decoder.from_position]
    matrix = torch.cat([*(block.weight for block in blocks if block), decoder.from_previous.t()], 1)
    cell = nn.GRUCell(matrix.size(1), 150)
    weights = [
        matrix,
        decoder.from_state.weight,
        decoder.from_character.bias,
        decoder.from_state.bias,
    ]
    cell.load_state_dict(dict(zip(cell.state_dict(), weights, strict=True)))
    previous, hidden = torch.eye(len(embedding.weight))[0], state
    for j in range(1, 999):
        parts = [state] if decoder.from_word else []
        parts.append(embedding.weight[ids(network, form)[j - 1] if j <= len(form) else 0])
        if decoder.position:
            parts.append(decoder.position.weight[max(len(form) - j + 1, 0)])
        hidden = cell(torch.cat([*parts, previous]), hidden)
        previous = yield decoder.output(hidden)


def lemma_loss(network, form, lemma, state):
    steps, previous, losses = decoder_steps(network, form, state), None, []
    for gold in [*ids(network, lemma), 0]:
        scores = steps.send(previous)
        losses.append(-scores.log_softmax(0)[gold])
        previous = torch.eye(len(scores))[gold]
    return sum(losses) / len(losses)


@pytest.mark.parametrize("word_state, position", [(True, True), (False, True), (True, False)])
@torch.no_grad()
def test_each_loss_and_their_sum(tmp_path, word_state, position):
    settings = {
        "model.feats.feature_weights": {"Tense": 3},
        "model.lemma.word_state_input": word_state,
        "model.lemma.position_input": position,
    }
    model, examples = build(PAPER, write(tmp_path / "t", TREEBANK), **settings)
    network, expected = model.eval().network, {"upos": 0, "feats": 0, "lemma": 0}
    [upos], features = network.tags["upos"].slots, network.tags["feats"].slots
    assert {slot.feature for slot in features} == {"Case", "Number", "Tense", "Number[psor]"}
    for example in examples:
        share = 1 / len(example) / len(examples)
        for i, state in enumerate(word_states(network, example.form)):
            scores = network.tags["upos"].linear(state).log_softmax(0)
            expected["upos"] -= share * scores[upos.labels.index(example.upos[i])]
            every = network.tags["feats"](state[None], {})[0].split(
                [len(s.labels) for s in features]
            )
            for slot, scores in zip(features, every, strict=True):
                gold = slot.labels.index(split_features(example.feats[i]).get(slot.feature, "_"))
                weight = 3 if slot.feature == "Tense" else 1
                expected["feats"] -= share * weight * scores.log_softmax(0)[gold]
            expected["lemma"] += share * lemma_loss(
                network, example.form[i], example.lemma[i], state
            )

    loss, metrics = model(examples)["loss"], model.get_metrics(reset=True)
    for task, value in expected.items():
        assert metrics[f"{task}_loss"] == pytest.approx(float(value), rel=1e-5)
    assert torch.isclose(loss, 0.2 * expected["upos"] + expected["feats"] + expected["lemma"])


@pytest.mark.parametrize("feedback", ["one_hot", "softmax"])
def test_decoding_feeds_back_its_own_output(tmp_path, feedback):
    model, examples = build(
        PAPER, write(tmp_path / "t", TREEBANK), **{"model.lemma.feedback": feedback}
    )
    fit(model, examples, 12, lr=0.003)  # Half trained, so that what is fed back matters.
    network, forms = model.network, examples[0].form
    expected = []
    for form, state in zip(forms, word_states(network, forms), strict=True):
        steps, previous, lemma, probability = decoder_steps(network, form, state), None, "", 1.0
        while True:
            softmax = (
                steps.send(previous).detach().index_fill(0, torch.tensor(1), -torch.inf).softmax(0)
            )
            best, probability = int(softmax.argmax()), probability * float(softmax.max())
            if best == 0:
                break
            lemma += network.scheme.words.alphabet[best - 2]
            previous = softmax if feedback == "softmax" else torch.eye(len(softmax))[best]
        expected.append((lemma, pytest.approx(probability, rel=1e-3)))
    choices = network.scheme.tags.encode([("", "", "")] * 3)
    guesses = next(network.score([[forms]])).ask(
        network.lemma.task, LemmaQuestion([0, 1, 2], forms, choices)
    )
    assert list(zip(guesses.lemmas, guesses.probabilities, strict=True)) == expected


def test_it_overfits_a_tiny_set():
    model, examples = build(PAPER, sentences=3, **{"model.encoder.dropout": 0})
    metrics = fit(model, examples, 120, lr=0.005)
    assert [metrics[name] for name in ("upos", "feats", "lemma")] == [100, 100, 100]
