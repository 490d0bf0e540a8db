"""`python -m bearing_vns` is `bearing-vns`."""

from .app.cli import main

raise SystemExit(main())
