"""The commands, in a folder for each kind of user.

Each module in those folders has a Typer `app`, which `cli.main` finds by itself. It imports heavy libraries only when
a command runs.
"""
