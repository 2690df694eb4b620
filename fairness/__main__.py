from fairness.cli.main import main

raise SystemExit(main())
