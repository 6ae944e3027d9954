import sys

from respwire.cli import main

sys.exit(main())
