# A device with an entity of each kind. ESPHome builds it for Linux.
esphome:
  name: test-node
  friendly_name: Node
  devices: [{id: probe, name: Probe}, {id: spare, name: Spare}]
host: {mac_address: "06:00:00:00:00:01"}
logger: {level: INFO}
mdns: {disabled: true}
time: [{platform: homeassistant, id: wall}]
api:
  port: 22053
  reboot_timeout: 0s
  actions:
    - action: set_beam
      variables: {blocked: bool}
      then: [{binary_sensor.template.publish: {id: beam, state: !lambda "return blocked;"}}]
    - action: set_reading
      variables: {value: float}
      then: [{sensor.template.publish: {id: reading, state: !lambda "return value;"}}]
    - action: say
      variables: {words: string, numbers: "int[]"}
      then:
        - text_sensor.template.publish:
            id: said
            state: !lambda "std::string text(words); for (auto n : numbers) text += ' ' + std::to_string(n); return text;"
    - action: call
      variables: {entity: string}
      then:
        - homeassistant.action: {action: homeassistant.turn_on, data: {entity_id: !lambda "return std::string(entity);"}}
        - homeassistant.action: {action: cover.open_cover, data: {entity_id: cover.main}}

output:
  - {platform: template, id: a, type: float, write_action: [{lambda: ""}]}
  - {platform: template, id: b, type: float, write_action: [{lambda: ""}]}
  - {platform: template, id: c, type: binary, write_action: [{lambda: ""}]}
light:
  - {platform: binary, name: Plain, output: c}
  - {platform: monochromatic, name: Dimmer, output: a, default_transition_length: 0s, effects: [{pulse: {name: Pulse}}]}
  - {platform: cwww, name: Whites, cold_white: a, warm_white: b, cold_white_color_temperature: 6500K, warm_white_color_temperature: 2700K, default_transition_length: 0s}
  - {platform: color_temperature, name: Tunable, color_temperature: a, brightness: b, cold_white_color_temperature: 6000K, warm_white_color_temperature: 2200K, default_transition_length: 0s}
  - {platform: rgb, name: Colours, red: a, green: a, blue: a, default_transition_length: 0s}
  - {platform: rgbw, name: Four, red: a, green: a, blue: a, white: b, default_transition_length: 0s}
  - {platform: rgbw, name: Either, red: a, green: a, blue: a, white: b, color_interlock: true, default_transition_length: 0s}
  - {platform: rgbww, name: Five, red: a, green: a, blue: a, cold_white: b, warm_white: b, cold_white_color_temperature: 6500K, warm_white_color_temperature: 2700K, default_transition_length: 0s}
  - {platform: rgbct, name: Mixed, red: a, green: a, blue: a, color_temperature: b, white_brightness: b, cold_white_color_temperature: 6500K, warm_white_color_temperature: 2700K, default_transition_length: 0s}
sensor:
  - {platform: template, id: temperature, name: Temperature, unit_of_measurement: °C, device_class: temperature, state_class: measurement, accuracy_decimals: 1, lambda: "return 21.5;", update_interval: 1s}
  - {platform: template, name: Oven, unit_of_measurement: °F, device_class: temperature, lambda: "return 212;", update_interval: 1s}
  - {platform: template, id: reading, name: Reading, unit_of_measurement: W, device_class: power, update_interval: never}
  - {platform: template, name: Since, device_class: timestamp, lambda: "return 1772438400;", update_interval: 1s}
  - {platform: template, name: Battery, device_id: probe, unit_of_measurement: "%", lambda: "return 80;", update_interval: 1s}
  - {platform: template, name: Battery, device_id: spare, unit_of_measurement: "%", lambda: "return 70;", update_interval: 1s}
  - {platform: template, name: Hidden away, disabled_by_default: true, lambda: "return 1;"}
  - {platform: template, name: Größe, entity_category: diagnostic, lambda: "return 3;", update_interval: 1s}
text_sensor:
  - {platform: template, id: said, name: Said, update_interval: never}
  - {platform: template, name: Year, lambda: "return id(wall).now().is_valid() ? id(wall).now().strftime(\"%Y\") : std::string(\"unset\");", update_interval: 200ms}
  - {platform: homeassistant, name: Mode copy, entity_id: input_select.mode, internal: false}
  - {platform: homeassistant, name: Private copy, entity_id: input_text.private, internal: false}
binary_sensor:
  - {platform: template, id: beam, name: Obstruction, device_class: problem}
  - {platform: status, name: Status}
switch:
  - {platform: template, name: None, optimistic: true}
  - {platform: template, name: Pump, optimistic: true, device_class: outlet}
  - platform: template
    name: Relay
    optimistic: true
    turn_on_action: [{logger.log: {format: "RELAY on %u", args: ["(unsigned) millis()"], level: INFO}}]
    turn_off_action: [{logger.log: {format: "RELAY off %u", args: ["(unsigned) millis()"], level: INFO}}]
button:
  - platform: template
    name: Tell
    on_press:
      - event.trigger: {id: bell, event_type: rang}
      - homeassistant.event:
          event: esphome.pressed
          data: {who: test}
          data_template: {twice: "{{ count | int * 2 }}"}
          variables: {count: "return 21;"}
event: [{platform: template, id: bell, name: Bell, device_class: doorbell, event_types: [rang, ring]}]
number:
  - {platform: template, name: Level, min_value: 0, max_value: 10, step: 0.1, initial_value: 2.5, optimistic: true, mode: slider}
select: [{platform: template, name: Program, options: [quick, eco, hot], initial_option: eco, optimistic: true}]
text: [{platform: template, name: Label, mode: text, initial_value: first, max_length: 20, optimistic: true}]
cover:
  - platform: template
    id: blind
    name: Blind
    device_class: blind
    has_position: true
    optimistic: true
    stop_action: [{cover.template.publish: {id: blind, position: 0.37}}]
    tilt_action: [{lambda: ""}]
  - {platform: template, name: Awning, optimistic: true}
valve:
  - {platform: template, name: Tap, optimistic: true, device_class: water}
  - {platform: template, id: mixer, name: Mixer, optimistic: true, has_position: true, stop_action: [{valve.template.publish: {id: mixer, position: 0.42}}]}
lock: [{platform: template, name: Front, optimistic: true, open_action: [{lambda: ""}]}]
alarm_control_panel: [{platform: template, name: Alarm, codes: ["1234"], arming_away_time: 0s, pending_time: 0s, restore_mode: ALWAYS_DISARMED}]
fan:
  - {platform: template, name: Ceiling, speed_count: 3, has_oscillating: true, has_direction: true, preset_modes: [breeze, night], restore_mode: ALWAYS_OFF}
  - {platform: template, name: Vent, restore_mode: ALWAYS_OFF}
climate:
  - platform: thermostat
    name: Heating
    sensor: temperature
    min_idle_time: 0s
    min_heating_off_time: 0s
    min_heating_run_time: 0s
    heat_action: [{lambda: ""}]
    idle_action: [{lambda: ""}]
    default_preset: home
    preset: [{name: home, default_target_temperature_low: 20}, {name: away, default_target_temperature_low: 15}, {name: Party, default_target_temperature_low: 24}]
  - platform: thermostat
    name: Air
    sensor: temperature
    min_idle_time: 0s
    min_heating_off_time: 0s
    min_heating_run_time: 0s
    min_cooling_off_time: 0s
    min_cooling_run_time: 0s
    min_fan_mode_switching_time: 0s
    heat_action: [{lambda: ""}]
    cool_action: [{lambda: ""}]
    idle_action: [{lambda: ""}]
    heat_cool_mode: true
    fan_mode_low_action: [{lambda: ""}]
    fan_mode_high_action: [{lambda: ""}]
    swing_off_action: [{lambda: ""}]
    swing_vertical_action: [{lambda: ""}]
    default_preset: home
    preset: [{name: home, default_target_temperature_low: 18, default_target_temperature_high: 25}]
water_heater:
  - {platform: template, name: Boiler, optimistic: true, current_temperature: !lambda "return 45.5;", supported_modes: ["off", eco, performance], visual: {min_temperature: 30, max_temperature: 70}}
