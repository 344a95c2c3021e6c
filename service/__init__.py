"""Groutability and plastic concrete strength predictions, with their provenance."""

import os

__version__ = "0.3.0"

# onnxruntime reads this once, on import, and reports usage to its makers without it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
