from wnenrich.cli import main

main()
