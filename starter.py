"""`python starter.py …` is `sklo run …`."""

import sys

from sklo.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
