# A stand-in for a Konnected GDOv2-S with a wired contact, on ESPHome's own template cover. Its door takes a second.
esphome:
  name: test-board
  friendly_name: Board
  project: {name: konnected.garage-door-gdov2-s, version: "0"}
  on_boot: [{binary_sensor.template.publish: {id: contact, state: false}}]
host: {mac_address: "06:00:00:00:00:02"}
logger: {level: INFO}
mdns: {disabled: true}
api: {port: 22054, reboot_timeout: 0s, actions: [{action: press, then: [{script.execute: press}]}]}
binary_sensor:
  - platform: template
    id: contact
    name: Wired Sensor
    device_class: garage_door
    trigger_on_initial_state: true
    on_state: [{cover.template.publish: {id: door, position: !lambda "return x;", current_operation: IDLE}}]
button: [{platform: template, name: Toggle door, on_press: [{script.execute: press}]}]
script:
  - id: press
    then:
      - logger.log: {format: PRESS, level: INFO}
      - delay: 1s
      - binary_sensor.template.publish: {id: contact, state: !lambda "return !id(contact).state;"}
cover:
  - platform: template
    id: door
    name: Garage Door
    device_class: garage
    open_action:
      - if:
          condition: {binary_sensor.is_off: contact}
          then: [{script.execute: press}, {cover.template.publish: {id: door, current_operation: OPENING}}]
    close_action:
      - logger.log: {format: WARNING, level: INFO}
      - delay: 5s
      - script.execute: press
      - cover.template.publish: {id: door, current_operation: CLOSING}
    stop_action:
      - logger.log: {format: STOP, level: INFO}
      - if: {condition: {lambda: "return id(door).current_operation != COVER_OPERATION_IDLE;"}, then: [{script.execute: press}]}
