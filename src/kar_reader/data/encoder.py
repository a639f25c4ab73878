"""A pretrained text encoder from the Hugging Face hub or a folder."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer
from torch import nn

from kar_reader.data.hub import model_file
from wnenrich import InputError, require

_PROBE_LENGTH = 192  # More than ModernBERT's local attention spans.


class Blueprint(msgspec.Struct, frozen=True):
    """All of an encoder but its weights. Checkpoints hold it, so that they need nothing from the hub."""

    architecture: dict[str, Any]
    tokenizer: str
    positions: int  # The most subwords that it reads at once.
    takes_bias: bool = True


@dataclass(frozen=True)
class Encoder:
    """`pretrained` names the model to take weights from. Without it they are left for a checkpoint to fill."""

    blueprint: Blueprint
    pretrained: str | None = None

    @classmethod
    def fetch(cls, name: str) -> "Encoder":
        transformers = require("transformers", "encoder")
        model_file(name, "config.json", "--encoder")
        try:
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            if len(tokenizer) <= len(tokenizer.all_special_ids):
                raise ValueError("it has no tokenizer")
            architecture = json.loads(config.to_json_string(use_diff=False))
            architecture.pop("_name_or_path", None)
            # Rounded down, because RoBERTa and its kin count two positions that they keep for padding.
            positions = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512) // 8 * 8)
            blueprint = Blueprint(architecture, tokenizer.backend_tokenizer.to_str(), positions)
            takes_bias = _probe(cls(blueprint, name).network(0.0).eval(), min(positions, _PROBE_LENGTH))
        except (OSError, ValueError, AttributeError, NotImplementedError, SafetensorError) as error:
            raise InputError(f"Cannot use {name} as the encoder: {error}. Name a text encoder, such as BERT.") from None
        if not takes_bias:
            logging.getLogger("kar_reader").warning(f"{name} takes no attention bias, so links enter only its input.")
        return cls(msgspec.structs.replace(blueprint, takes_bias=takes_bias), name)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.blueprint.tokenizer)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A "[SEP]" in a passage is text.
        return tokenizer

    def network(self, dropout: float) -> Any:
        transformers = require("transformers", "encoder")
        config = transformers.AutoConfig.for_model(**self.blueprint.architecture)
        # The first takes the encoder out of a model such as T5, but lists only some plain encoders.
        listed = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
        auto = transformers.AutoModelForTextEncoding if listed else transformers.AutoModel
        # On a CPU, the fused kernel answers no faster and trains more slowly. It also has no gradient for a bias.
        options = {"attn_implementation": "eager", "dtype": torch.float32}
        if self.pretrained is None:
            network = auto.from_config(config, **options)
        else:
            network = auto.from_pretrained(self.pretrained, config=config, **options)
        if hasattr(network, "pooler"):
            network.pooler = None
        for module in network.modules():
            if isinstance(module, nn.Dropout):
                module.p = dropout
            # A reader is built with no values at all, so the checkpoint must hold these too.
            for name, buffer in list(module.named_buffers(recurse=False)):
                module.register_buffer(name, buffer.contiguous(), persistent=True)
        return network.train()


@torch.no_grad()
def _probe(network: Any, length: int) -> bool:
    """Refuse a decoder. Returns whether the network adds a mask of four axes to its attention, and does no more."""
    words = network.get_input_embeddings()(torch.arange(length).remainder(20).unsqueeze(0))
    plain = network(inputs_embeds=words).last_hidden_state
    if torch.allclose(network(inputs_embeds=words[:, :2]).last_hidden_state[0, 0], plain[0, 0], atol=1e-4):
        raise ValueError("it reads only from left to right")
    zeros = torch.zeros(1, network.config.num_attention_heads, length, length)
    try:
        return torch.allclose(network(inputs_embeds=words, attention_mask=zeros).last_hidden_state, plain, atol=1e-4)
    except (RuntimeError, ValueError):
        return False
