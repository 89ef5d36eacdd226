"""The processor time of one step of the transformer's training, in int8 and in float32.

    python benchmarks/training_step.py              # one thread
    python benchmarks/training_step.py --crowded    # two threads that find only one core free (Linux)

To emulate AVX2, set ONEDNN_MAX_CPU_ISA=AVX2 ATEN_CPU_CAPABILITY=avx2 MKL_ENABLE_INSTRUCTIONS=AVX2.
Training sets OMP_WAIT_POLICY=PASSIVE. This script does not, so that both can be timed.
"""

import copy
import os
import sys
import time

import torch
import transformers

from spanwright.learners.transformer.adapters import adapt

LAYERS, LAYERS_OF_AN_ENCODER, STEPS = 3, 12, 5
IDS = torch.randint(5, 200, (2, 80))


def seconds_a_step(encoder: torch.nn.Module, in_int8: bool, threads: int) -> float:
    torch.set_num_threads(1)
    adapt(encoder, 16, in_int8, lambda: encoder(input_ids=IDS)[0][0])
    optimiser = torch.optim.Adam([each for each in encoder.parameters() if each.requires_grad], fused=True)
    torch.set_num_threads(threads)
    ends = []
    for _ in range(2 + STEPS):
        optimiser.zero_grad()
        encoder(input_ids=IDS)[0].square().mean().backward()
        optimiser.step()
        ends.append(time.process_time())
    return (ends[-1] - ends[1]) / STEPS * LAYERS_OF_AN_ENCODER / LAYERS


def main() -> None:
    config = transformers.RobertaConfig(vocab_size=200, num_hidden_layers=LAYERS, attn_implementation="eager")
    encoder = transformers.RobertaModel(config, add_pooling_layer=False).eval()
    if is_crowded := "--crowded" in sys.argv:
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})  # OpenMP has already counted the cores.
    for name in ("int8", "float32"):
        print(f"{name}: {seconds_a_step(copy.deepcopy(encoder), name == 'int8', 1 + is_crowded):.2f} s")


if __name__ == "__main__":
    main()
