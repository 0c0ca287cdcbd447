from planbus_services.cli import main

main()
