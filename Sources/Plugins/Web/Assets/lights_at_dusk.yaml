blueprint:
  name: Lights from dusk until bedtime
  description: Switches lights on at sunset, and off at a time that you choose.
  domain: automation
  input:
    lights:
      name: Lights
      selector:
        target:
          entity: {domain: light}
    bedtime:
      name: Off at
      default: "23:00"
      selector: {time: {}}
triggers:
  - {trigger: sun, event: sunset, id: dusk}
  - {trigger: time, at: !input bedtime, id: bedtime}
actions:
  - if:
      - {condition: trigger, id: dusk}
      - {condition: time, after: "12:00", before: !input bedtime}
    then:
      - {action: light.turn_on, target: !input lights}
    else:
      - {action: light.turn_off, target: !input lights}
