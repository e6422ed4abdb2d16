import subprocess
import sys


def test_the_command_line_loads_no_heavy_library_before_a_command_needs_it():
    code = "import sys, softsensor.cli.main; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "scipy", "asyncua", "fastapi"}.intersection(loaded)
