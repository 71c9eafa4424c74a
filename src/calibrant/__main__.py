from calibrant.interfaces.cli.main import main

main()
