"""Times the product as users run it, beside the vendor's analyser: `python -m benchmarks --help`.

To add cases, add a module with `CASES = {"name": function}`. The function takes a `Bench`.
"""
