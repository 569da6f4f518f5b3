# A house with one garage door and two people. Change it to fit yours, then:
#
#   hubd check --config config/hubd.yaml
#   hubd run --config config/hubd.yaml
#
# docs/reference.md lists every key. A plugin is off while its top-level key is absent.

hub:
  data: data                      # a folder, beside this file; remove this line in /etc/hubd
  # time_zone: Europe/Zurich      # the system's if left out

# With no url, the hub runs a broker of its own.
mqtt:
  listen: 127.0.0.1:1884          # 0.0.0.0:1884 lets the network in. Each client needs an account; see docs/broker.md
  # To use your own broker, remove listen and write:
  # url: mqtts://broker.example:8883
  # username: hubd
  # password: !secret mqtt_password

# The web page, at http://127.0.0.1:8484. The master PIN logs in too; see docs/web.md.
# web:
#   password: !secret web_password

people:
  mira:
    owntracks: owntracks/mira/phone
    # key: !secret mira_key       # the app's encryption key; plain messages are then refused
  theo:
    owntracks: owntracks/theo/phone

geofence:
  home:                           # the one named home is the house
    latitude: 47.1
    longitude: 8.2
    radius: 100m

beacon:
  driveway:                       # fixed at the garage; give the region on the iPhone the same name
    uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26
    heard_by: phones
  car:                            # a tag in the car, for phones that hear no beacons (Android)
    uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4
    major: 7
    minor: 258
    heard_by:
      - espresense: garage        # the room's name; or theengs: GATEWAY

door_sensor:
  reed:
    mqtt:                         # have the device retain its state
      topic: garage/reed
      closed: closed
      open: open
      availability: garage/reed/status

lights:
  ceiling:
    mqtt: {topic: garage/light, on: ON, off: OFF}
    follows: main
    off_after: 5m                 # counted from the door's closing

garage:
  main:
    relay:                        # wired across the opener's wall button
      mqtt: {topic: garage/relay, on: ON, off: OFF, availability: garage/relay/status}
    closed_sensor: reed
    travel: 15s                   # time your door, and add a second or two
    warning:                      # before every closing
      light: ceiling
      buzzer:
        mqtt: {topic: garage/buzzer, on: ON, off: OFF, availability: garage/buzzer/status}
    # Read docs/door-safety.md before you let a real door close by itself.
    auto_close: 2m                # after the hub opened it
    close_if_left_open: off       # after anything else did
    left_open_alert: 10m
    # Put `master_pin:` and 8 to 12 random digits in secrets.yaml, beside this file.
    # master_pin: !secret master_pin
    # keypad: garage/keypad
    trust_broker: false           # or true, or a list such as [close, hold]

arrival:
  mira:
    person: mira
    beacon: driveway
    door: main
    arrives_by: car               # or bicycle, or anything
  theo:
    person: theo
    beacon: car
    door: main

# Tells you of a door that is open or out of sight, and sends an Open button when an arrival is in doubt.
# notify:
#   family: {ntfy: !secret ntfy_address}
