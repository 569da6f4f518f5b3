alias: Driveway light after sunset
mode: restart                     # each arrival or opening starts the five minutes afresh
triggers:
  - {trigger: zone, entity_id: [person.mira, person.theo], zone: zone.home, event: enter}
  - {trigger: state, entity_id: cover.main, to: opening}
conditions:
  - {condition: sun, after: sunset, before: sunrise}
actions:
  - {action: light.turn_on, target: {entity_id: light.driveway}}
  - delay: {minutes: 5}
  - {action: light.turn_off, target: {entity_id: light.driveway}}
