"""`python -m pcm` is the `pcm` command."""

import sys

from pcm.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
