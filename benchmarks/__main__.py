"""Times the product beside its peers: python -m benchmarks [PART...]"""

import sys
from importlib import import_module

PARTS = ("segmentation", "reading", "stitching", "measurement", "agreement", "commands", "training")

if unknown := set(sys.argv[1:]) - set(PARTS):
    raise SystemExit(f"The parts are {', '.join(PARTS)}, not {', '.join(unknown)}.")
print("| Work | Time | Peer | Its time | Ratio |\n|---|---|---|---|---|")
for part in sys.argv[1:] or PARTS:
    import_module(f"benchmarks.{part}").run()
