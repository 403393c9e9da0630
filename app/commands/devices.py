"""`voxsieve devices`: list what --input and --output can name."""

from argparse import ArgumentParser, Namespace

from voxsieve.app.errors import UserError, printable


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "--input and --output take any part of a name."


def run(args: Namespace) -> int:
    from voxsieve.app.live.devices import list_devices

    found = list_devices()
    if not (found.inputs or found.outputs):
        raise UserError("no sound device was found; plug one in, or start the sound server")
    for title, devices in [("Microphones (--input)", found.inputs), ("Outputs (--output)", found.outputs)]:
        print(title)
        for device in sorted(devices, key=lambda device: bool(device.monitors)):
            print(f"  {printable(device.name)}{'  (default)' if device.is_default else ''}")
        if not devices:
            print("  none")
    return 0
