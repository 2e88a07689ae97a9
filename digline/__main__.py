from digline.cli import main

main()
