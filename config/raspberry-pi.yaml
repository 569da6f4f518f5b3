# A Raspberry Pi with a relay board, two reed switches and its own Bluetooth. docs/guides/first-door.md shows the wiring.
#
#   hubd doctor --config config/raspberry-pi.yaml

mqtt:
  listen: 127.0.0.1:1884          # see docs/broker.md to let the phone in

people:
  mira: {owntracks: owntracks/mira/phone}

geofence:
  home: {latitude: 47.1, longitude: 8.2}

beacon:
  driveway:                       # the Pi is the beacon; make a uuid of your own with uuidgen
    uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26
    heard_by: phones
    advertise: hci0

door_sensor:
  reed:
    gpio: {line: GPIO27, closed: low, pull: up}
  top:
    gpio: {line: GPIO24}

lights:
  ceiling:
    gpio: {line: GPIO22}
    follows: main

garage:
  main:
    relay:
      gpio: {line: GPIO17, active_low: false}  # check your board: the wrong value holds the button down
    closed_sensor: reed
    open_sensor: top
    warning:
      light: ceiling
      buzzer:
        gpio: {line: GPIO23}
    # auto_close: 2m              # read docs/door-safety.md first

arrival:
  mira: {person: mira, beacon: driveway, door: main}
