doorbell:
  front: {button: porch/button}

lights:
  porch: {simulated: {}}

automations:
  - alias: Light the porch
    triggers: {trigger: state, entity_id: event.front}
    actions: {action: light.turn_on, target: {entity_id: light.porch}}

home_assistant: {}

# Nothing here is real, so mosquitto_pub needs no account.
mqtt: {trust_local_clients: true}

web:
  password: only an example
