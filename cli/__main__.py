from eyeline.cli.main import main

main()
