"""The functions at the top of the package. They take what the commands take, and what a program holds."""

from spanwright.api.arguments import assemble_project
from spanwright.api.evaluation import evaluate
from spanwright.api.training import cascade, distill, train

__all__ = ["assemble_project", "cascade", "distill", "evaluate", "train"]
