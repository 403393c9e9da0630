"""`voxsieve desktop`: add or remove the launcher entry and the start at login."""

from argparse import ArgumentParser, Namespace


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "With no option, it only says which are on. Turn both off before you uninstall."
    parser.add_argument("--launcher", choices=["on", "off"], help="list voxsieve among your programs")
    parser.add_argument("--login", choices=["on", "off"], help="start it at login, in the tray")


def run(args: Namespace) -> int:
    from voxsieve.app.desktop import launcher, login_item

    for name, entry in {"launcher": launcher(), "login": login_item()}.items():
        if wish := getattr(args, name):
            (entry.add if wish == "on" else entry.remove)()
        print(f"{name}: {'on' if entry.exists else 'off'}")
    return 0
