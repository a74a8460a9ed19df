from woodseg.cli import main

raise SystemExit(main())
