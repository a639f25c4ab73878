from kar_reader.cli import main

main()
