from sklo.cli import main

main()
