"""Llama-architecture safetensors to one GGUF file, a tensor at a time and without torch."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType, GGUFWriter
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

Json = dict[str, Any]


def _describe(writer: GGUFWriter, config: Json) -> None:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(head_size)
    writer.add_value_length(head_size)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.get("rope_parameters", config).get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_tokenizer(writer: GGUFWriter, source: Path, size: int) -> None:
    tokenizer = json.loads((source / "tokenizer.json").read_bytes())
    tokens = [f"[PAD{number}]" for number in range(size)]
    types = [gguf.TokenType.UNUSED] * size
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], types[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], types[added["id"]] = added["content"], kind
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(types)
    gguf.SpecialVocab(source, load_merges=True, n_vocab=size).add_to_gguf(writer, quiet=True)


def _read(tensor: LocalTensor) -> NDArray[np.float32]:
    raw = np.asarray(tensor.mmap_bytes())
    if tensor.dtype == "BF16":  # numpy has no such type, but it is the top half of a float32
        values = np.left_shift(raw.view(np.uint16), 16, dtype=np.uint32).view(np.float32)
    else:
        values = raw.view({"F16": np.float16, "F32": np.float32}[tensor.dtype])
    return values.astype(np.float32, copy=False).reshape(tensor.shape)


def _interleave(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """The hub's layout rotates the two halves of a head; llama.cpp rotates adjacent rows."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)


def _storage(name: str, shape: tuple[int, ...], quantisation: str) -> GGMLQuantizationType:
    # The vocabulary's tables lose the most from coarse rounding.
    kind = GGMLQuantizationType[quantisation if name.startswith("blk.") else "Q8_0"]
    fits = len(shape) == 2 and shape[1] % gguf.GGML_QUANT_SIZES[kind][0] == 0
    return kind if fits else GGMLQuantizationType.F32


def run(report: Callable[..., None], source: str, target: str, quantisation: str) -> None:
    folder = Path(source)
    config = json.loads((folder / "config.json").read_bytes())
    writer = GGUFWriter(target, "llama")
    _describe(writer, config)
    _add_tokenizer(writer, folder, config["vocab_size"])

    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {
        name: tensor
        for file in sorted(folder.glob("*.safetensors"))
        for hub_name, tensor in SafetensorsLocal(file).tensors.items()
        if (name := names.get_name(hub_name, try_suffixes=(".weight",)))
        and name.endswith(".weight")
    }
    for name, tensor in tensors.items():
        kind = _storage(name, tensor.shape, quantisation)
        shape = gguf.quant_shape_to_byte_shape(tensor.shape, kind)
        writer.add_tensor_info(name, shape, np.dtype(np.uint8), int(np.prod(shape)), kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()

    heads = config["num_attention_heads"]
    rotated = {"attn_q": heads, "attn_k": config.get("num_key_value_heads") or heads}
    reported = 0.0
    for done, (name, tensor) in enumerate(tensors.items()):
        if time.monotonic() - reported >= 1:
            report(done=done, total=len(tensors))
            reported = time.monotonic()
        values = _read(tensor)
        if count := rotated.get(name.split(".")[-2]):
            values = _interleave(values, count)
        writer.write_tensor_data(gguf.quantize(values, _storage(name, tensor.shape, quantisation)))
    writer.close()
    report(done=len(tensors), total=len(tensors))
