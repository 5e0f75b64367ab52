from gitmission.cli import main

main()
