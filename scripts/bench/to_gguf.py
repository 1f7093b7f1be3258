"""Either size of SmolVLM2 as the two Q8_0 files that llama.cpp loads.

Usage: to_gguf.py CHECKPOINT FOLDER
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
from safetensors.numpy import load_file

HEAD_WIDTH = 64
CHAT = (
    "<|im_start|>{% for turn in messages %}{{ turn.role | capitalize }}:{{ turn.content }}"
    "<end_of_utterance>\n{% endfor %}{% if add_generation_prompt %}Assistant:{% endif %}"
)
TEXT_NAMES = {
    "lm_head": "output", "model.text_model.": "", "layers": "blk", "embed_tokens": "token_embd",
    "input_layernorm": "attn_norm", "post_attention_layernorm": "ffn_norm",
    "self_attn.o_proj": "attn_output",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in "qkv"},
    **{f"mlp.{part}_proj": f"ffn_{part}" for part in ("gate", "up", "down")},
}  # fmt: skip
VISION_NAMES = {
    "model.connector.modality_projection.proj": "mm.model.fc", "model.vision_model": "v",
    "encoder.layers": "blk", "embeddings.patch_embedding": "patch_embd",
    "embeddings.position_embedding": "position_embd", "layer_norm": "ln",
    "post_layernorm": "post_ln", "mlp.fc1": "ffn_up", "mlp.fc2": "ffn_down",
    **{f"self_attn.{part}_proj": f"attn_{part}" for part in ("q", "k", "v", "out")},
}  # fmt: skip


def convert(checkpoint: Path, folder: Path) -> tuple[Path, Path]:
    paths = folder / "text.gguf", folder / "vision.gguf"
    text, vision = gguf.GGUFWriter(paths[0], "llama"), gguf.GGUFWriter(paths[1], "clip")
    tensors = load_file(checkpoint)
    width = tensors["lm_head.weight"].shape[1]
    describe_text(text, tensors, json.loads(checkpoint.with_name("tokenizer.json").read_text()))
    describe_vision(vision, width)
    for name, tensor in tensors.items():
        is_text = name.startswith(("lm_head", "model.text_model"))
        for old, new in (TEXT_NAMES if is_text else VISION_NAMES).items():
            name = name.replace(old, new)
        if is_text and ("attn_q" in name or "attn_k" in name):
            # llama.cpp turns neighbouring channels, where the checkpoint turns a head's two halves.
            tensor = (
                tensor.reshape(-1, 2, HEAD_WIDTH // 2, width).swapaxes(1, 2).reshape(tensor.shape)
            )
        writer, kind = text if is_text else vision, gguf.GGMLQuantizationType.Q8_0
        if tensor.ndim == 2 and "position" not in name:
            writer.add_tensor(name, gguf.quants.quantize(tensor, kind), raw_dtype=kind)
        else:
            writer.add_tensor("output_norm.weight" if name == "norm.weight" else name, tensor)
    for writer in (text, vision):
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
    return paths


def describe_text(writer: Any, tensors: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    hidden, width = tensors["model.text_model.layers.0.mlp.up_proj.weight"].shape
    shared = len(tensors["model.text_model.layers.0.self_attn.k_proj.weight"])
    sizes = {
        "block_count": sum(name.endswith("mlp.up_proj.weight") for name in tensors),
        "context_length": 8192, "embedding_length": width, "feed_forward_length": hidden,
        "attention.head_count": width // HEAD_WIDTH, "attention.head_count_kv": shared // HEAD_WIDTH,
        "rope.dimension_count": HEAD_WIDTH,
    }  # fmt: skip
    for key, size in sizes.items():
        writer.add_uint32(f"llama.{key}", size)
    writer.add_rope_freq_base(100_000.0)
    writer.add_layer_norm_rms_eps(1e-5)

    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | special
    tokens, kinds = sorted(ids, key=ids.get), gguf.TokenType
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(ids["<|im_start|>"])
    writer.add_eos_token_id(ids["<end_of_utterance>"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(CHAT)


def describe_vision(writer: Any, width: int) -> None:
    sizes = {
        "image_size": 512, "patch_size": 16, "embedding_length": 768, "feed_forward_length": 3072,
        "block_count": 12, "attention.head_count": 12, "projection_dim": width,
        "projector.scale_factor": 4,
    }  # fmt: skip
    for key, size in sizes.items():
        writer.add_uint32(f"clip.vision.{key}", size)
    writer.add_string("clip.projector_type", "idefics3")
    writer.add_bool("clip.has_vision_encoder", True)
    writer.add_bool("clip.use_gelu", True)
    writer.add_float32("clip.vision.attention.layer_norm_epsilon", 1e-6)
    for key in ("image_mean", "image_std"):
        writer.add_array(f"clip.vision.{key}", [0.5] * 3)


if __name__ == "__main__":
    convert(Path(sys.argv[1]), Path(sys.argv[2]))
