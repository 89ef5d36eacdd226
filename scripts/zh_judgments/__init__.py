"""The training data of the shipped model zh-judgments, beyond the evaluation data's own files.

The labels here are model-labelled, and hold only offsets into the raw judgments:

- taiwan.jsonl: the persons in 40 Taiwanese judgments.
- excerpts.jsonl: the persons in excerpts of mainland judgments, around what an earlier model was unsure of.
- held-out.txt: the raw judgments that benchmarks/redaction.py tests on, and others of the same cases.
"""
