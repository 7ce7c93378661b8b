from casewright.cli import main

raise SystemExit(main())
