"""Writes a tiny language model with random weights, and prints the bytes of its tensors.

    python -m tests.runtimes.llama_model FILE BLOCKS
"""

import sys

import gguf
import numpy

WIDTH = 256


def main(path, blocks):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(blocks)
    writer.add_context_length(256)
    writer.add_embedding_length(WIDTH)
    writer.add_feed_forward_length(WIDTH)
    writer.add_head_count(4)
    writer.add_layer_norm_rms_eps(1e-5)
    tokens = ["<unk>", "<s>", "</s>"] + [f"<0x{byte:02X}>" for byte in range(256)]
    kinds = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 2 + [gguf.TokenType.BYTE] * 256
    writer.add_tokenizer_model("llama")
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)

    shapes = dict.fromkeys(["token_embd", "output"], (len(tokens), WIDTH))
    shapes["output_norm"] = (WIDTH,)
    for block in range(blocks):
        shapes |= {f"blk.{block}.{name}": (WIDTH,) for name in ("attn_norm", "ffn_norm")}
        for name in "attn_q attn_k attn_v attn_output ffn_gate ffn_up ffn_down".split():
            shapes[f"blk.{block}.{name}"] = (WIDTH, WIDTH)
    random = numpy.random.default_rng(1)
    for name, shape in shapes.items():
        writer.add_tensor(name + ".weight", random.normal(0, 0.02, shape).astype("f4"))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    print(sum(4 * numpy.prod(shape) for shape in shapes.values()))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
