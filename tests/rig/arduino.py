"""Arduino's own files, from Debian's arduino-core-avr."""

import subprocess
from pathlib import Path

from tests.support import require_tool

ARDUINO = Path("/usr/share/arduino/hardware/arduino/avr")


def arduino_file(name):
    if not ARDUINO.exists():
        require_tool("arduino-core-avr")
    return ARDUINO / name


def bootloader(image):
    if image == "mega":
        return arduino_file("bootloaders/stk500v2/stk500boot_v2_mega2560.hex")
    # Debian's own build of Optiboot runs past the end of the flash, so it is built lower down.
    flags = "-Os -mmcu=atmega328p -DF_CPU=16000000L -DLED_START_FLASHES=0 -DBAUD_RATE=115200"
    linking = "-nostartfiles -nostdlib -Wl,--section-start=.text=0x7c00 -o boot.elf"
    source = arduino_file("bootloaders/optiboot/optiboot.c")
    subprocess.run([require_tool("avr-gcc"), source, *flags.split(), *linking.split()], check=True)
    subprocess.run(["avr-objcopy", "-j.text", "-Oihex", "boot.elf", "boot.hex"], check=True)
    return Path("boot.hex")
