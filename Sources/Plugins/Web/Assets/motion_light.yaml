blueprint:
  name: Light with motion
  description: Switches lights on while someone is there, and off a while after they have gone.
  domain: automation
  input:
    motion:
      name: Motion sensor
      selector:
        entity:
          filter: {domain: binary_sensor, device_class: [motion, occupancy]}
    lights:
      name: Lights
      selector:
        target:
          entity: {domain: light}
    linger:
      name: Stay on for
      default: {minutes: 2}
      selector: {duration: {}}
mode: restart
triggers:
  - {trigger: state, entity_id: !input motion, to: "on"}
actions:
  - {action: light.turn_on, target: !input lights}
  - wait_for_trigger:
      - {trigger: state, entity_id: !input motion, not_to: "on"}
  - delay: !input linger
  - {action: light.turn_off, target: !input lights}
