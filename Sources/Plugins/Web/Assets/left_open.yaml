blueprint:
  name: A door or a window is left open
  description: Does what you choose, such as sending a notification, once it has been open for a while.
  domain: automation
  input:
    contacts:
      name: Doors and windows
      selector:
        entity:
          multiple: true
          filter: {domain: binary_sensor, device_class: [door, window, opening, garage_door]}
    patience:
      name: Open for
      default: {minutes: 15}
      selector: {duration: {}}
    steps:
      name: Then
      selector: {action: {}}
mode: queued
triggers:
  - {trigger: state, entity_id: !input contacts, to: "on", for: !input patience}
actions: !input steps
