"""The bundled AllenNLP, as setup.py mends it."""

import torch
from allennlp.common import Params
from allennlp.training.optimizers import Optimizer


def test_huggingface_adamw_still_optimizes():
    weight = torch.nn.Parameter(torch.ones(1))
    settings = Params({"type": "huggingface_adamw", "lr": 0.25})
    optimizer = Optimizer.from_params(settings, model_parameters=[("weight", weight)])
    weight.sum().backward()
    optimizer.step()
    assert torch.allclose(weight, torch.tensor(0.75))
