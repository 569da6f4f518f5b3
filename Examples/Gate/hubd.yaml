people:
  mira: {owntracks: owntracks/mira/phone}
geofence:
  home: {latitude: 47.1, longitude: 8.2}

door_sensor:
  gate_closed: {mqtt: {topic: gate/reed}}
lights:
  drive: {usb_relay: {port: /dev/ttyUSB0, channel: 2}}
garage:
  gate:
    relay: {usb_relay: {port: /dev/ttyUSB0, channel: 1}}
    closed_sensor: gate_closed

homecomings:
  light: drive

web:
  password: only an example
