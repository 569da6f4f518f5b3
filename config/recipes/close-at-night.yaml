alias: Close at night
triggers:
  - trigger: time
    at: "22:00"
  - trigger: state                # opened later, and forgotten
    entity_id: cover.main
    to: open
    for: {minutes: 15}
conditions:
  - {condition: time, after: "22:00", before: "06:00"}
  - {condition: state, entity_id: cover.main, state: open}
  - {condition: state, entity_id: switch.main_hold, state: "off"}
actions:
  - action: cover.close_cover
    target: {entity_id: cover.main}
