import sys

from melgui.cli import main

sys.exit(main())
