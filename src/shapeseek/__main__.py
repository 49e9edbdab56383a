from shapeseek.cli import main

main()
