hub: {data: data, time_zone: Europe/Zurich}
mqtt:
  listen: "127.0.0.1:BROKER_PORT"
  bridge: {url: "mqtt://127.0.0.1:BRIDGE_PORT"}
web: {listen: "127.0.0.1:WEB_PORT", password: an-example-password}
people:
  mira: {owntracks: owntracks/mira/phone}
  theo: {password: an-example-phone-password}
geofence:
  home: {latitude: 47.1, longitude: 8.2}
beacon:
  driveway: {uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: phones}
  car: {uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4, heard_by: [{theengs: gate}], share: true}
door_sensor:
  reed: {mqtt: {topic: garage/reed, closed: closed, open: open}}
lights:
  ceiling: {mqtt: {topic: garage/light}, follows: main}
garage:
  main:
    relay: {mqtt: {topic: garage/relay}}
    closed_sensor: reed
    travel: 3s
    warning: {light: ceiling, buzzer: {mqtt: {topic: garage/buzzer}}}
    auto_close: 2m
    master_pin: "04726183"
    keypad: garage/keypad
    trust_broker: true
relay:
  barn: {mqtt: {topic: barn/coil}}
arrival:
  mira: {person: mira, beacon: driveway, door: main}
input_boolean:
  guests: {name: Guests}
timer:
  airing: {duration: "00:20:00"}
mqtt_sensor:
  garage: {state_topic: thermometer, value_template: "{{ value_json.temperature }}"}
mqtt_switch:
  fan: {command_topic: fan}
script:
  greet:
    trust_broker: true
    sequence: [{action: mqtt.publish, data: {topic: greeting, payload: hello}}]
  await:
    trust_broker: true
    sequence:
      - wait_for_trigger: [{trigger: mqtt, topic: go}]
      - {action: mqtt.publish, data: {topic: awaited, payload: done}}
automations:
  - alias: Echo
    trust_broker: true
    triggers: [{trigger: mqtt, topic: ping}, {trigger: webhook, webhook_id: ring}]
    actions: [{action: mqtt.publish, data: {topic: pong, payload: pong}}]
check_in: {}
health: {}
home_assistant: {}
