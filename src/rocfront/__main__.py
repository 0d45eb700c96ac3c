"""Make ``python -m rocfront`` the same as the ``rocfront`` command."""

import sys

from rocfront.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
