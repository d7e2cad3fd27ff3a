"""How the launcher learns of the processes that it started."""
