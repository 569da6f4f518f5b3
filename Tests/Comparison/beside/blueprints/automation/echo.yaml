blueprint:
  name: Echo
  domain: automation
  input:
    question:
    answer:
    manner:
      name: A section
      input:
        word: {default: hello}
        then: {default: []}
variables:
  word: !input word
triggers: {trigger: mqtt, topic: !input question}
actions:
  - {action: mqtt.publish, data: {topic: !input answer, payload: "{{ word }} {{ trigger.payload }}"}}
  - {choose: [], default: !input then}
