from conacq_cli import main

raise SystemExit(main())
