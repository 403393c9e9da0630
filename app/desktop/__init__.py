"""voxsieve's place on the desktop: an entry among the programs, and a start at login."""

import sys

if sys.platform == "win32":
    from voxsieve.app.desktop.windows import launcher, login_item
elif sys.platform == "darwin":
    from voxsieve.app.desktop.macos import launcher, login_item
else:
    from voxsieve.app.desktop.linux import launcher, login_item

__all__ = ["launcher", "login_item"]
