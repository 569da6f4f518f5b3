# A simulated house on which the recipes are tried:
#
#   hubd test config/recipes/close-at-night.test.yaml
#
# To try one on your own house, include it as below, and add --config with your file.

hub:
  time_zone: Europe/Zurich

people:
  mira: {owntracks: owntracks/mira/phone}
  theo: {owntracks: owntracks/theo/phone}

geofence:
  home: {latitude: 47.1, longitude: 8.2}

door_sensor:
  reed: {simulated: {}}

lights:
  ceiling: {simulated: {}, follows: main}
  driveway: {simulated: {}}

garage:
  main:
    relay: {simulated: {}}
    closed_sensor: reed
    warning: {light: ceiling, buzzer: {simulated: {}}}

automations:
  - !include close-at-night.yaml
  - !include close-when-everyone-has-left.yaml
  - !include driveway-light-after-sunset.yaml
  - !include alert-when-opened-while-away.yaml
