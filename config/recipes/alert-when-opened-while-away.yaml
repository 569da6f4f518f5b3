alias: Alert when opened while away
triggers:
  - {trigger: state, entity_id: cover.main, from: closed, to: [opening, open]}
conditions:
  - {condition: numeric_state, entity_id: zone.home, below: 1}
actions:
  # A phone often reports that it is home a little after the door has opened for it.
  - wait_template: "{{ states('zone.home') | int(0) > 0 }}"
    timeout: {minutes: 1}
  - condition: "{{ not wait.completed }}"
  - action: mqtt.publish
    data:
      topic: alerts/garage
      payload: "The garage opened at {{ (trigger.to_state.last_changed | as_local).strftime('%H:%M') }}, with nobody home."
