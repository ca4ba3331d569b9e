import pipeline
from pipeline.cli import options


def demo(
    format: options.Format = None,
    output: options.Output = options.STDOUT,
    store: options.Store = None,
) -> None:
    """Write a synthetic capture, ingest it, and print its models and steps.

    Example: pipeline demo
    """
    pipeline.demo(**locals())
