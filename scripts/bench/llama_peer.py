"""llama.cpp on SmolVLM2 in Q8_0, through its C interface, choosing each token greedily."""

import ctypes
import time
from pathlib import Path

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp as mtmd
from PIL import Image
from to_gguf import convert

# docent's own, with llama.cpp's mark for the picture.
PROMPT = (
    "<|im_start|>User:{}Describe the image in one short sentence.<end_of_utterance>\nAssistant:"
)
BATCH = 512


def check(code: int) -> None:
    if code:
        raise RuntimeError(f"llama.cpp failed with {code}")


class Llama:
    def __init__(self, checkpoint: Path, work: Path, threads: int) -> None:
        text, vision = convert(checkpoint, work)
        self.quiet = llama_cpp.llama_log_callback(lambda *_: None)
        mtmd.mtmd_helper_log_set(self.quiet, None)
        self.llama = llama_cpp.Llama(
            str(text), n_ctx=BATCH, n_threads=threads, n_threads_batch=threads, verbose=False
        )
        settings = mtmd.mtmd_context_params_default()
        settings.use_gpu, settings.n_threads, settings.print_timings = False, threads, False
        self.vision = mtmd.mtmd_init_from_file(bytes(vision), self.llama.model, settings)
        self.said = ""

    def time(self, picture: Path, tokens: int) -> dict[str, float]:
        """In milliseconds, with docent's names for the stages."""
        image, context = Image.open(picture).convert("RGB"), self.llama.ctx
        pixels = (ctypes.c_uint8 * (3 * image.width * image.height)).from_buffer_copy(
            image.tobytes()
        )
        bitmap, chunks = mtmd.mtmd_bitmap_init(*image.size, pixels), mtmd.mtmd_input_chunks_init()
        prompt = PROMPT.format(mtmd.mtmd_default_marker().decode()).encode()
        text = ctypes.byref(mtmd.mtmd_input_text(prompt, len(prompt), False, True))
        check(mtmd.mtmd_tokenize(self.vision, chunks, text, (ctypes.c_void_p * 1)(bitmap), 1))
        parts = [
            mtmd.mtmd_input_chunks_get(chunks, at)
            for at in range(mtmd.mtmd_input_chunks_size(chunks))
        ]
        kinds = [mtmd.mtmd_input_chunk_get_type(part) for part in parts]
        # It would encode the picture as a tile and again as an overview. Only the overview counts.
        last = max(at for at, kind in enumerate(kinds) if kind == mtmd.MTMD_INPUT_CHUNK_TYPE_IMAGE)
        llama_cpp.llama_memory_clear(llama_cpp.llama_get_memory(context), True)

        began = time.perf_counter()
        check(mtmd.mtmd_encode_chunk(self.vision, parts[last]))
        encoded = time.perf_counter()
        self.read("<|im_start|>User:<fake_token_around_image><global-img>")
        features, length = mtmd.mtmd_get_output_embd(self.vision), llama_cpp.llama_pos(0)
        before = llama_cpp.llama_memory_seq_pos_max(llama_cpp.llama_get_memory(context), 0) + 1
        check(
            mtmd.mtmd_helper_decode_image_chunk(
                self.vision,
                context,
                parts[last],
                features,
                before,
                0,
                BATCH,
                ctypes.byref(length),
                mtmd.mtmd_helper_post_decode_callback(),
                None,
            )
        )
        self.read("<fake_token_around_image>" + PROMPT.partition("{}")[2])
        read = time.perf_counter()
        # The first token comes with the prompt.
        written = [self.likeliest()]
        while len(written) < tokens:
            self.decode(written[-1:])
            written.append(self.likeliest())
        ended = time.perf_counter()

        self.said = self.llama.detokenize(written).decode(errors="replace").replace("\n", " ")
        mtmd.mtmd_input_chunks_free(chunks)
        mtmd.mtmd_bitmap_free(bitmap)
        seconds = {
            "encode": encoded - began,
            "scene": read - encoded,
            "writing": ended - read,
            "frame to caption": ended - began,
        }
        return {stage: 1000 * value for stage, value in seconds.items()}

    def read(self, text: str) -> None:
        self.decode(self.llama.tokenize(text.encode(), add_bos=False, special=True))

    def decode(self, tokens: list[int]) -> None:
        array = (llama_cpp.llama_token * len(tokens))(*tokens)
        check(
            llama_cpp.llama_decode(
                self.llama.ctx, llama_cpp.llama_batch_get_one(array, len(tokens))
            )
        )

    def likeliest(self) -> int:
        logits = llama_cpp.llama_get_logits_ith(self.llama.ctx, -1)
        return int(np.ctypeslib.as_array(logits, (self.llama.n_vocab(),)).argmax())
