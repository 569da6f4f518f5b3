# One of everything that reads a message.
people:
  mira: {owntracks: mira}
  theo: {owntracks: theo, key: plum-tree}
  ada: {mqtt: ada}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
beacon:
  driveway: {uuid: 2f6d0c4e8b1a4e57a3c971d05be84f26, heard_by: phones}
  car: {uuid: 5b1e7a903c424d8f9a610e2f7c55d3b4, heard_by: [{espresense: a}, {theengs: a}, {hubd: barn}], share: true}
door_sensor:
  reed: {mqtt: {topic: reed, availability: reed/status}}
  top: {shelly: {topic: shelly}}
  beam: {zigbee2mqtt: {name: beam}}
lights: {ceiling: {shelly: {topic: lamp, dimmer: true}, follows: main}}
garage:
  main:
    relay: {tasmota: {topic: relay}}
    closed_sensor: reed
    open_sensor: top
    obstruction_sensor: beam
    warning: {light: ceiling}
    master_pin: 24680
    keypad: keypad
    trust_broker: true
  side: {relay: {ratgdo: {topic: ratgdo}}, warning: by_opener}
arrival:
  fixed: {person: [mira, theo], beacon: driveway, door: main, min_away: 0s}
  tag: {person: mira, beacon: car, door: side, within: 5m}
check_in: {beacon: driveway}
relay: {barn: {mqtt: {topic: coil}}}
timer: {tea: {}}
mqtt_sensor: {level: {state_topic: level, json_attributes_topic: facts, value_template: "{{ value_json.n }}"}}
automations:
  - triggers: [{trigger: numeric_state, entity_id: sensor.level, above: 1, for: 1}, {trigger: time, at: sensor.level}]
    actions: {delay: "{{ states('sensor.level') }}"}
discovery: {}
distance: {roof: {mqtt: {topic: roof, unit: m}, door: 40cm, car: 1m, floor: 2.5m}}
mqtt_climate: {hall: {mode_command_topic: mode, temperature_command_topic: target, current_temperature_topic: level}}
homekit: {include: {domains: [light, climate, cover, fan, lock, sensor]}}
