alias: Close when everyone has left
triggers:
  - trigger: numeric_state
    entity_id: zone.home          # the number of people at home
    below: 1
    for: {minutes: 2}
conditions:
  - {condition: state, entity_id: cover.main, state: open}
  - {condition: state, entity_id: switch.main_hold, state: "off"}
actions:
  - action: cover.close_cover
    target: {entity_id: cover.main}
