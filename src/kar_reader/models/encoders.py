"""Pretrained text encoders from the Hugging Face hub or a folder."""

import json
import logging
from typing import Any, NamedTuple

import msgspec
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from kar_reader.data.hub import model_file, revision_of
from kar_reader.data.subwords import EncoderConfig
from wnenrich import InputError, require

_PROBE_LENGTH = 192  # More than ModernBERT's local attention spans.
# On a CPU, the fused kernel answers no faster and trains more slowly. It also has no gradient for a bias.
_OPTIONS = {"attn_implementation": "eager", "dtype": torch.float32, "trust_remote_code": False}
UNUSABLE = (OSError, ValueError, AttributeError, NotImplementedError, SafetensorError)


class Pretrained(NamedTuple):
    config: EncoderConfig
    network: Any
    revision: str | None


def fetch_encoder(name: str) -> Pretrained:
    try:
        found = fetch_pretrained(name, "--encoder")
        takes_bias = _probe(found.network.eval(), min(found.config.positions, _PROBE_LENGTH))
    except UNUSABLE as error:
        raise InputError(f"Cannot use {name} as the encoder: {error}. Name a text encoder, such as BERT.") from None
    if not takes_bias:
        logging.getLogger("kar_reader").warning(f"{name} takes no attention bias, so links enter only its input.")
    return found._replace(config=msgspec.structs.replace(found.config, takes_bias=takes_bias))


def fetch_pretrained(name: str, option: str, answers: bool = False) -> Pretrained:
    """`option` is the one that names the model. With `answers`, it must have a trained head for spans."""
    transformers = require("transformers", "encoder")
    revision = revision_of(name, model_file(name, "config.json", option))
    config = transformers.AutoConfig.from_pretrained(name, revision=revision, trust_remote_code=False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError("it has no tokenizer")
    architecture = json.loads(config.to_json_string(use_diff=False))
    architecture.pop("_name_or_path", None)
    # Rounded down, because RoBERTa and its kin count two positions that they keep for padding.
    positions = min(tokenizer.model_max_length, getattr(config, "max_position_embeddings", 512) // 8 * 8)
    # With kernels, a model on CUDA would fetch native code from the hub.
    network, loading = _auto_class(config, answers).from_pretrained(
        name, config=config, revision=revision, use_kernels=False, output_loading_info=True, **_OPTIONS
    )
    if answers and loading["missing_keys"]:
        raise ValueError("it has not been trained to answer questions")
    described = EncoderConfig(architecture, tokenizer.backend_tokenizer.to_str(), positions)
    return Pretrained(described, _adapted(network, 0.0), revision)


def empty_network(encoder: EncoderConfig, dropout: float, answers: bool = False) -> Any:
    """With weights that a checkpoint or a pretrained network is yet to fill."""
    config = require("transformers", "encoder").AutoConfig.for_model(**encoder.architecture)
    return _adapted(_auto_class(config, answers).from_config(config, **_OPTIONS), dropout).train()


def token_types(network: Any, types: Any) -> dict[str, Tensor]:
    return {"token_type_ids": types} if getattr(network.config, "type_vocab_size", 0) > 1 else {}


def _auto_class(config: Any, answers: bool) -> Any:
    transformers = require("transformers", "encoder")
    if answers:
        return transformers.AutoModelForQuestionAnswering
    # The first takes the encoder out of a model such as T5, but lists only some plain encoders.
    listed = type(config) in transformers.MODEL_FOR_TEXT_ENCODING_MAPPING
    return transformers.AutoModelForTextEncoding if listed else transformers.AutoModel


def _adapted(network: Any, dropout: float) -> Any:
    if hasattr(network, "pooler"):
        network.pooler = None
    for module in network.modules():
        if isinstance(module, nn.Dropout):
            module.p = dropout
        # A reader is built with no values at all, so the checkpoint must hold these too.
        for name, buffer in list(module.named_buffers(recurse=False)):
            module.register_buffer(name, buffer.contiguous(), persistent=True)
    return network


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
