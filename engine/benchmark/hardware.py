"""What the figures were measured on."""

import platform
from pathlib import Path

from pagekin.kernels.threads import usable_cores


def describe_cpu() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    text = cpuinfo.read_text() if cpuinfo.exists() else ""
    name = text.partition("model name")[2].partition(":")[2].partition("\n")[0].strip()
    vectors = next((f" {label}" for label in ("avx512", "avx2") if label in text), "")
    return f"{name or platform.processor() or platform.machine()}{vectors}, {usable_cores()} cores"
