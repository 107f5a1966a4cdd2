"""`python -m t2s_project` is the t2s command."""

import sys

from t2s_project.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
