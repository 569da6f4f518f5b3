# Scenarios, which all run at once. In each:
#   $x             is NAME_x, so that entities and topics are its own. Automations are named $1, $2 and so on.
#   say: TEXT      is the action mqtt.publish to $out.
#   heard: x       is an mqtt trigger on $x.
#   sensor, binary_sensor and switch give each entity's retained first reading. It reads the topic of its own name.
#   inputs         maps a second to "TOPIC PAYLOAD". One that nothing listens to, such as `tick`, marks the time.
#   differs, hubd  give the reason for a documented difference, and hubd's result.
# The result is the sequence of inputs ("> ...") and outputs. Keep timed events 0.7 s apart, for busy machines.

# Spellings
old_spelling:
  binary_sensor: {$a: "OFF"}
  automations:
    - trigger: {platform: state, entity_id: binary_sensor.$a}
      condition: {condition: state, entity_id: binary_sensor.$a, state: "on"}
      action: {service: mqtt.publish, data_template: {topic: $out, payload: "is {{ trigger.to_state.state }}"}}
  inputs: {0: a ON, 1: a OFF, 2: a ON}
mixed_spelling:
  input_boolean: {$a: {}, $b: {}, $c: {}}
  automations:
    - trigger: [{heard: go}, {platform: mqtt, topic: $other}]
      actions:
        - {service: input_boolean.toggle, entity_id: input_boolean.$a}
        - {action: input_boolean.toggle, data: {entity_id: input_boolean.$b}}
        - {service_template: "input_boolean.{{ 'toggle' }}", target: {entity_id: [input_boolean.$c]}}
        - say: "{{ states('input_boolean.$a') }} {{ states('input_boolean.$b') }} {{ states('input_boolean.$c') }}"
  inputs: {0: go, 1: other}

# Triggers
state_from_to:
  sensor: {$a: x}
  automations:
    - triggers: {trigger: state, entity_id: sensor.$a, from: x, to: z}
      actions:
        say: "{{ trigger.platform }} {{ trigger.entity_id }} {{ trigger.from_state.state }} {{ trigger.for }}"
  inputs: {0: a z, 1: a w, 2: a z, 3: a x, 4: a w}
state_lists:
  sensor: {$a: x, $b: x}
  automations:
    - triggers: {trigger: state, entity_id: [sensor.$a, sensor.$b], from: [x, p], to: [p, q]}
      actions: &change {say: "{{ trigger.from_state.state }} to {{ trigger.to_state.state }}"}
  inputs: {0: a p, 1: b q, 2: a q, 3: b p, 4: b p}
state_not:
  sensor: {$a: x}
  automations:
    - triggers: {trigger: state, entity_id: sensor.$a, not_from: [unknown, bad], not_to: bad}
      actions: *change
  inputs: {0: a p, 1: a bad, 2: a q, 3: a r, 4: a None, 5: a s}
state_any_change:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a}, actions: *change}]
  inputs: &changes {0: a x, 1: 'a_attributes {"v": 2}', 2: a z, 3: 'a_attributes {"v": 2}', 4: 'a_attributes {"w": 1}'}
state_to_null:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a, to: null}, actions: *change}]
  inputs: *changes
state_attribute:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations:
    - triggers: {trigger: state, entity_id: sensor.$a, attribute: v}
      actions: {say: "{{ trigger.attribute }} {{ trigger.from_state.attributes.v }} {{ state_attr('sensor.$a', 'v') }}"}
  inputs: *changes
state_attribute_to:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a, attribute: v, to: 2}, actions: {say: two}}]
  inputs: {0: 'a_attributes {"v": "2"}', 1: 'a_attributes {"v": 2}', 2: 'a_attributes {"v": 3}'}
state_for:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations:
    - triggers: {trigger: state, entity_id: sensor.$a, to: z, for: "00:00:02"}
      actions: {say: "held {{ trigger.for }} {{ trigger.to_state.attributes.v }}"}
  inputs: {0: a z, 1: a x, 3: a z, 4: 'a_attributes {"v": 2}', 5.8: tick}
state_for_list:
  sensor: {$a: x}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a, to: [p, q], for: {seconds: 2}}, actions: *change}]
  inputs: {0: a p, 1: a q, 2.2: tick, 4: tick}
state_from_for:
  sensor: {$a: x}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a, from: x, for: 2}, actions: *change}]
  inputs: {0: a p, 1: a q, 3: a x, 4: a p, 5: a x}
state_for_each_entity:
  sensor: {$a: x, $b: x}
  automations:
    - triggers: {trigger: state, entity_id: [sensor.$a, sensor.$b], to: z, for: {seconds: "{{ 1 + 1 }}"}}
      actions: {say: "{{ trigger.to_state.name }}"}
  inputs: {0: b z, 1: a z, 4: tick}
numeric_above:
  sensor: {$a: 5}
  automations:
    - triggers: {trigger: numeric_state, entity_id: sensor.$a, above: 10}
      actions: {say: "{{ trigger.to_state.state }} above {{ trigger.above }} below {{ trigger.below }}"}
  inputs: {0: a 10, 1: a 10.5, 2: a 12, 3: a 3, 4: a 11}
numeric_starts_inside:
  sensor: {$a: 15}
  automations: [{triggers: {trigger: numeric_state, entity_id: sensor.$a, above: 10, below: 20}, actions: *change}]
  inputs: {0: a 16, 1: a 20, 2: a 19, 3: a 5, 4: a 25}
numeric_not_a_number:
  sensor: {$a: 5}
  automations: [{triggers: {trigger: numeric_state, entity_id: sensor.$a, above: 10}, actions: *change}]
  inputs: {0: a 11, 1: a unavailable, 2: a 12, 3: a junk, 4: a 13}
numeric_for:
  sensor: {$a: 50}
  automations: [{triggers: {trigger: numeric_state, entity_id: sensor.$a, below: 10, for: 2}, actions: *change}]
  inputs: {0: a 5, 1: a 50, 3: a 6, 4: a 7, 5.8: a 8}
numeric_entity_limit:
  sensor: {$a: 5, $limit: 10}
  automations: [{triggers: {trigger: numeric_state, entity_id: sensor.$a, above: sensor.$limit}, actions: *change}]
  inputs: {0: a 8, 1: limit 6, 2: a 7, 3: a 9}
numeric_attribute:
  sensor: {$a: {state: x, attributes: {v: 1}}}
  automations:
    - triggers:
        - {trigger: numeric_state, entity_id: sensor.$a, attribute: v, above: 5}
        - {trigger: numeric_state, entity_id: sensor.$a, value_template: "{{ state.attributes.v * 2 }}", below: 0}
      actions: {say: "trigger {{ trigger.id }}"}
  inputs: {0: 'a_attributes {"v": 6}', 1: 'a_attributes {"v": -1}', 2: a z}
template_trigger:
  sensor: {$a: 1, $b: 1}
  automations:
    - triggers:
        {trigger: template, value_template: "{{ states('sensor.$a') | int + states('sensor.$b') | int > 5 }}"}
      actions: {say: "{{ trigger.platform }} {{ trigger.entity_id }} {{ trigger.to_state.state }}"}
  inputs: {0: a 2, 1: b 4, 2: a 3, 3: b 0, 4: a 9, 5: a junk, 6: a 8}
template_truth:
  sensor: {$a: "yes"}
  automations: [{triggers: {trigger: template, value_template: "{{ states('sensor.$a') }}"}, actions: *change}]
  inputs: {0: a on, 1: a word, 2: a 2, 3: a 0, 4: a enable, 5: a off, 6: a TRUE}
template_for:
  sensor: {$a: 0}
  automations:
    - triggers: {trigger: template, value_template: "{{ states('sensor.$a') | int > 0 }}", for: 2}
      actions: *change
  inputs: {0: a 1, 1: a 0, 3: a 2, 4: a 3, 5.8: tick}
mqtt_payload:
  automations:
    - triggers: [{heard: a, payload: "on"}, {heard: b, payload: up, value_template: "{{ value_json.key }}"}]
      actions: {say: "{{ trigger.topic }} {{ trigger.payload }}"}
  inputs: {0: a on, 1: a ON, 2: 'b {"key": "up"}', 3: 'b {"key": "down"}', 4: b up}
mqtt_wildcards:
  automations: [{triggers: [{heard: a/+/x}, {heard: "b/#"}], actions: {say: "{{ trigger.topic }}"}}]
  inputs: {0: a/1/x, 1: a/1/2/x, 2: b/1/2, 3: b}
mqtt_json:
  automations: [{triggers: {heard: a}, actions: {say: "got {{ trigger.payload_json | default('no JSON') }}"}}]
  inputs: {0: 'a {"v": [1, 2.0, null]}', 1: a words, 2: a 5, 3: a}
event_data:
  automations:
    - triggers: {heard: go}
      actions: {event: $ping, event_data: {kind: "{{ trigger.payload }}", count: "{{ 1 + 1 }}"}}
    - triggers: {trigger: event, event_type: [$ping, $pong], event_data: {kind: a}}
      actions: {say: "{{ trigger.event.event_type }} {{ trigger.event.data }}"}
  inputs: {0: go a, 1: go b}
trigger_ids:
  automations:
    - triggers: [{heard: a, id: first}, {heard: b, enabled: false}, {heard: c}, {heard: d, variables: {v: 1}}]
      actions: {say: "{{ trigger.id }} {{ trigger.idx }} {{ v | default('-') }} {{ this.entity_id }}"}
  inputs: {0: a, 1: b, 2: c, 3: d}

# Conditions
condition_state:
  sensor: {$a: x, $b: x}
  automations:
    - triggers: {heard: go}
      actions:
        - {if: {condition: state, entity_id: [sensor.$a, sensor.$b], state: [p, q]}, then: {say: all}}
        - {if: {condition: state, entity_id: [sensor.$a, sensor.$b], state: p, match: any}, then: {say: any}}
  inputs: {0: go, 1: a p, 2: go, 3: b q, 4: go}
condition_for:
  sensor: {$a: x}
  automations:
    - triggers: {heard: go}
      conditions: {condition: state, entity_id: sensor.$a, state: z, for: {seconds: 2}}
      actions: {say: held}
  inputs: {0: a z, 1: go, 3: go, 4: a x, 5: go}
condition_numeric:
  sensor: {$a: 5}
  automations:
    - triggers: {trigger: state, entity_id: sensor.$a}
      conditions: {condition: numeric_state, entity_id: sensor.$a, above: 1, below: 3}
      actions: *change
  inputs: {0: a 1, 1: a 2, 2: a 3, 3: a junk, 4: a 2.5}
condition_logic:
  automations:
    - triggers: {heard: go}
      variables: {a: "{{ 'a' in trigger.payload }}", b: "{{ 'b' in trigger.payload }}"}
      actions:
        - {if: {condition: and, conditions: ["{{ a }}", "{{ b }}"]}, then: {say: and}}
        - {if: {condition: or, conditions: ["{{ a }}", "{{ b }}"]}, then: {say: or}}
        - {if: {condition: not, conditions: ["{{ a }}", "{{ b }}"]}, then: {say: not}}
        - {if: [{or: [{and: ["{{ a }}", {not: ["{{ b }}"]}]}, "{{ false }}"]}], then: {say: only a}}
        - {if: [{condition: ["{{ b }}", "{{ not a }}"]}], then: {say: only b}}
  inputs: {0: go -, 1: go a, 2: go b, 3: go ab}
condition_truth:
  automations:
    - triggers: {heard: go}
      conditions: {condition: template, value_template: "{{ trigger.payload }}"}
      actions: {say: passed}
  inputs: {0: go true, 1: go TRUE, 2: go on, 3: go 1, 4: go yes, 5: go false}
condition_errors:
  automations:
    - triggers: {heard: go}
      actions:
        - {if: "{{ 1 / 0 }}", then: {say: then}, else: {say: else}}
        - {if: [{or: ["{{ 1 / 0 }}", "{{ true }}"]}], then: {say: or passed}}
        - {if: [{not: ["{{ 1 / 0 }}"]}], then: {say: not passed}}
        - choose: [{conditions: "{{ 1 / 0 }}", sequence: {say: one}}, {conditions: "{{ true }}", sequence: {say: two}}]
        - {sequence: [{condition: template, value_template: "{{ 1 / 0 }}"}, {say: inside}]}
        - say: end
  inputs: {0: go}
condition_trigger:
  automations:
    - triggers: [{heard: a, id: x}, {heard: b}, {heard: c, id: z}]
      conditions:
        - {condition: trigger, id: [x, 1]}
        - {condition: template, value_template: "{{ false }}", enabled: false}
      actions: [{say: skipped, enabled: false}, {say: passed}]
  inputs: {0: a, 1: b, 2: c}

# Actions
delays:
  automations:
    - triggers: {heard: go}
      actions: [{delay: "00:00:02"}, {say: a}, {delay: {milliseconds: 1600}}, {say: b}, {delay: "{{ 1.6 }}"}, {say: c}]
  inputs: {0: go, 1.2: tick, 2.8: tick, 4.4: tick, 6.2: tick}
choose:
  automations:
    - triggers: {heard: go}
      actions:
        - choose:
            - {conditions: "{{ trigger.payload | int > 5 }}", sequence: {say: big}}
            - {conditions: ["{{ trigger.payload | int > 2 }}"], sequence: [{say: middle}]}
          default: {say: small}
        - say: end
  inputs: {0: go 9, 1: go 3, 2: go 1}
condition_in_blocks:
  automations:
    - triggers: {heard: go}
      actions:
        - {if: "{{ true }}", then: [{say: if}, &never {condition: template, value_template: "{{ false }}"}, {say: x}]}
        - choose: [{conditions: "{{ true }}", sequence: [{say: choose}, *never, {say: x}]}]
        - sequence: [{say: sequence}, *never, {say: x}]
        - repeat: {count: 2, sequence: [{say: repeat}, *never, {say: x}]}
        - parallel: [{sequence: [{say: parallel}, *never, {say: x}]}]
        - condition: "{{ true }}"
        - say: end
        - *never
        - say: x
  inputs: {0: go}
variable_scope:
  automations:
    - triggers: {heard: go}
      variables: {a: 1, b: "{{ a + 1 }}"}
      actions:
        - {if: "{{ true }}", then: [{variables: {a: 5, c: 6}}, {say: "inside {{ a }} {{ b }} {{ c }}"}]}
        - say: "after {{ a }} {{ c | default('unset') }}"
        - repeat: {count: 3, sequence: {variables: {a: "{{ a + repeat.index }}"}}}
        - parallel: [{variables: {b: 9, d: 1}}]
        - say: "end {{ a }} {{ b }} {{ d | default('unset') }} {{ repeat is defined }}"
        - variables: {a: 0, e: "{{ a }}"}
        - say: "in order {{ e }}"
  inputs: {0: go, 1: go}
variable_types:
  automations:
    - triggers: {heard: go}
      actions:
        - variables:
            numbers:
              ["{{ '5' }}", "{{ '1.50' }}", "{{ '007' }}", "{{ '1e3' }}", "{{ '+1' }}", "{{ '-2' }}", "{{ '5.' }}"]
            words: ["{{ 'True' }}", "{{ 'true' }}", "{{ none }}", "{{ '' }}", " {{ 'a' }} ", "{{ '\"q\"' }}"]
            shapes: ["{{ [1, 'a'] }}", "{{ {'k': none} }}", "{{ 1 }},{{ 2 }}", "{{ 1 }}{{ 2 }}", "{{ '[a]' }}"]
            times: ["{{ as_datetime(0) }}", "{{ timedelta(hours=1) }}"]
            plain: ["5", 5, 1.5, true, null, {k: "{{ 1 }}"}]
        - repeat:
            for_each: [numbers, words, shapes, times, plain]
            sequence:
              say: >-
                {{ repeat.item }} {{ {'numbers': numbers, 'words': words, 'shapes': shapes, 'times': times,
                'plain': plain}[repeat.item] }}
  inputs: {0: go}
payload_types:
  differs: A payload that looks like a number stays as it was rendered, so 1.50 keeps its zero.
  hubd: ["> go", "1.50", "007", "True", '{"a":1}', "{'a': True}", padded, "5", "", end]
  automations:
    - triggers: {heard: go}
      actions:
        - say: "{{ '1.50' }}"
        - say: "{{ '007' }}"
        - say: "{{ true }}"
        - say: "{{ {'a': 1} | to_json }}"
        - say: "{{ {'a': true} }}"
        - say: "  {{ 'padded' }}\n"
        - say: 5
        - {say: "{{ none }}", continue_on_error: true}
        - say: end
  inputs: {0: go}
parallel:
  automations:
    - triggers: {heard: go}
      actions:
        - parallel: [{sequence: [{delay: 2}, {say: slow}]}, {sequence: [{delay: 1}, {say: fast}]}, {say: at once}]
        - say: end
  inputs: {0: go}
parallel_error:
  automations:
    - triggers: {heard: go}
      actions: [{parallel: [{say: "{{ 1 / 0 }}"}, {sequence: [{delay: 1}, {say: other}]}]}, {say: end}]
  inputs: {0: go}
parallel_stop:
  automations:
    - triggers: {heard: go}
      actions: [{parallel: [{stop: done}, {sequence: [{delay: 1}, {say: other}]}]}, {say: end}]
  inputs: {0: go}
repeat_count:
  automations:
    - triggers: {heard: go}
      actions:
        - repeat:
            count: "{{ trigger.payload }}"
            sequence:
              - repeat: {count: 1, sequence: {say: "inner {{ repeat.index }}"}}
              - say: "{{ repeat.index }} {{ repeat.first }} {{ repeat.last }}"
        - say: end
  inputs: {0: go 2, 1: go 0, 2: go junk}
repeat_while_until:
  automations:
    - triggers: {heard: go}
      actions:
        - repeat: {while: "{{ repeat.index < 3 }}", sequence: {say: "while {{ repeat.index }} {{ repeat.first }}"}}
        - repeat: {until: "{{ repeat.index >= 2 }}", sequence: {say: "until {{ repeat.index }}"}}
        - repeat: {while: "{{ false }}", sequence: {say: never}}
        - repeat: {until: "{{ true }}", sequence: {say: once}}
  inputs: {0: go}
repeat_for_each:
  automations:
    - triggers: {heard: go}
      actions:
        - repeat: {for_each: [{k: a}, {k: "{{ 1 + 1 }}"}], sequence: {say: "{{ repeat.item.k }} {{ repeat.last }}"}}
        - repeat: {for_each: "{{ trigger.payload_json }}", sequence: {say: "item {{ repeat.item }}"}}
        - say: end
  inputs: {0: 'go [1, "b"]', 1: "go []", 2: go 5}
wait_template:
  sensor: {$a: x}
  automations:
    - triggers: {heard: go}
      actions:
        - wait_template: "{{ is_state('sensor.$a', 'z') }}"
        - say: "{{ wait.completed }} {{ wait.remaining }}"
  inputs: {0: go, 1: a p, 2: a z, 3: go}
wait_template_timeout:
  sensor: {$a: x}
  automations:
    - triggers: {heard: go}
      actions:
        - {wait_template: "{{ is_state('sensor.$a', 'z') }}", timeout: 2}
        - say: "{{ wait.completed }} {{ wait.remaining > 0 }}"
  inputs: {0: go, 1: tick, 3: go, 4: a z}
wait_timeout_ends_run:
  automations:
    - triggers: {heard: go}
      actions:
        - sequence: [{say: waiting}, {wait_template: "{{ false }}", timeout: 1, continue_on_timeout: false}, {say: x}]
        - say: end
  inputs: {0: go, 2: go}
wait_for_trigger:
  sensor: {$a: z}
  automations:
    - triggers: {heard: go}
      actions:
        - wait_for_trigger: [{trigger: state, entity_id: sensor.$a, to: z}, {heard: b, id: message}]
        - say: "{{ wait.completed }} {{ wait.remaining }} {{ wait.trigger.id }} {{ trigger.payload }}"
  inputs: {0: go one, 1: a x, 2: a z, 3: go two, 5: b}
wait_for_trigger_timeout:
  sensor: {$a: x}
  automations:
    - triggers: {heard: go}
      actions:
        - if: "{{ true }}"
          then: {wait_for_trigger: {platform: state, entity_id: sensor.$a, to: z, for: 1}, timeout: {seconds: 3}}
        - say: "{{ wait.completed }} {{ wait.trigger is none }} {{ wait.remaining > 0 }}"
  inputs: {0: go, 2: tick, 4: go, 5: a z}
stop:
  automations:
    - triggers: {heard: go}
      actions:
        - {if: "{{ trigger.payload == 'a' }}", then: {repeat: {count: 2, sequence: [{say: once}, {stop: enough}]}}}
        - {if: "{{ trigger.payload == 'b' }}", then: {stop: bad, error: true}, continue_on_error: true}
        - say: end
  inputs: {0: go a, 1: go b, 2: go c}
continue_on_error:
  timer: {$t: {duration: "00:00:02"}}
  automations:
    - triggers: {heard: a}
      actions: [{say: before}, {say: "{{ 1 / 0 }}"}, {say: after}]
    - triggers: {heard: b}
      actions: [{say: "{{ 1 / 0 }}", continue_on_error: true}, {say: after}]
    - triggers: {heard: c}
      actions: [{action: "{{ 'script.' ~ 'absent' }}", continue_on_error: true}, {say: after}]
    - triggers: {heard: d}
      actions:
        - {action: timer.start, entity_id: timer.$t, data: {duration: "{{ 'junk' }}"}, continue_on_error: true}
        - say: after
    - triggers: {heard: e}
      actions: [{action: input_boolean.turn_on, target: {entity_id: "{{ 'input_boolean.' ~ 'absent' }}"}}, {say: after}]
  inputs: {0: a, 1: b, 2: c, 3: d, 4: e}
templated_action:
  switch: {$s: "OFF"}
  automations:
    - triggers: {heard: go}
      actions: {action: "switch.{{ trigger.payload }}", target: {entity_id: "{{ 'switch.$s' }}"}}
  inputs: {0: go turn_on, 1: s ON, 2: go turn_on, 3: go toggle, 4: go turn_off}
generic_toggle:
  switch: {$s: "ON"}
  input_boolean: {$b: {}}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: "homeassistant.{{ trigger.payload }}", target: {entity_id: [switch.$s, input_boolean.$b]}}
        - delay: 1
        - say: "is {{ states('input_boolean.$b') }}"
  inputs: {0: go toggle, 2: go toggle, 4: go turn_on}

# Scripts, booleans, timers and automations as entities
script_direct:
  script:
    $s: {fields: {who: {description: A name}}, sequence: [{delay: 1}, {say: "{{ who }} {{ outer is defined }}"}]}
  automations:
    - triggers: {heard: go}
      variables: {outer: 1}
      actions: [{action: script.$s, data: {who: "{{ trigger.payload }}"}}, {say: "after {{ states('script.$s') }}"}]
  inputs: {0: go Ann}
script_turn_on:
  script: {$s: {sequence: [{delay: 2}, {say: "hello {{ who }}"}]}}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: script.turn_on, target: {entity_id: script.$s}, data: {variables: {who: "{{ trigger.payload }}"}}}
        - say: "after {{ states('script.$s') }}"
    - {triggers: {heard: halt}, actions: {action: script.turn_off, entity_id: script.$s}}
  inputs: {0: go Ann, 1: tick, 3: go Cy, 4: halt}
script_response:
  script:
    $s:
      fields: {v: {default: 7}}
      variables: {factor: 2}
      sequence:
        - variables: {result: {value: "{{ v | default(0) * factor }}"}}
        - {stop: done, response_variable: result}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: script.$s, data: {v: 4}, response_variable: a}
        - {action: script.$s, data: {v: 4, factor: 3}, response_variable: b}
        - {action: script.$s, response_variable: c}
        - say: "got {{ a }} {{ b.value }} {{ c.value }}"
  inputs: {0: go}
script_failure:
  script:
    $ends: {sequence: {stop: fine}}
    $aborts: {sequence: {stop: bad, error: true}}
    $breaks: {sequence: {say: "{{ 1 / 0 }}"}}
  automations: [{triggers: {heard: go}, actions: [{action: "script.${{ trigger.payload }}"}, {say: after}]}]
  inputs: {0: go ends, 1: go aborts, 2: go breaks}
boolean_chain:
  input_boolean: {$b: {}}
  automations:
    - {triggers: {heard: go}, actions: {action: "input_boolean.{{ trigger.payload }}", entity_id: input_boolean.$b}}
    - {triggers: {trigger: state, entity_id: input_boolean.$b}, actions: *change}
  inputs: {0: go turn_on, 1: go turn_on, 2: go toggle, 3: go turn_off}
# Home Assistant counts a timer from the last whole second, so it may end up to a second early.
timer_states:
  timer: {$t: {duration: "00:00:05"}}
  automations:
    - &timer {triggers: {heard: go}, actions: {action: "timer.{{ trigger.payload }}", target: {entity_id: timer.$t}}}
    - {triggers: {trigger: state, entity_id: timer.$t, to: null}, actions: *change}
  inputs: {0: go start, 2: go pause, 5.7: go start, 6.4: tick}
timer_events:
  timer: {$t: {duration: "00:01:00"}}
  automations:
    - *timer
    - triggers:
        trigger: event
        event_type: [timer.started, timer.restarted, timer.paused, timer.cancelled, timer.finished]
        event_data: {entity_id: timer.$t}
      actions: {say: "{{ trigger.event.event_type }} {{ states('timer.$t') }}"}
  inputs:
    {0: go start, 1: go start, 2: go pause, 3: go start, 4: go finish, 5: go finish, 6: go cancel, 7: go start,
     8: go cancel}
timer_duration:
  timer: {$t: {duration: "00:00:04"}}
  automations:
    - *timer
    - {triggers: {heard: short}, actions: {action: timer.start, entity_id: timer.$t, data: {duration: 1}}}
    - triggers: {trigger: event, event_type: timer.finished, event_data: {entity_id: timer.$t}}
      actions: {say: finished}
  inputs: {0: short, 2: go start, 4: tick, 7: tick}
automation_on_off:
  automations:
    - {triggers: {heard: a}, initial_state: false, actions: [{say: start}, {delay: 2}, {say: end}]}
    - triggers: {heard: go}
      actions:
        - {action: "automation.{{ trigger.payload }}", target: {entity_id: automation.$1}}
        - say: "is {{ states('automation.$1') }}"
  inputs: {0: a, 1: go turn_on, 3: a, 4: go turn_off, 6: a}
automation_off_keeps_run:
  automations:
    - {triggers: {heard: a}, actions: [{delay: 2}, {say: end}]}
    - triggers: {heard: go}
      actions: {action: automation.turn_off, entity_id: automation.$1, data: {stop_actions: false}}
  inputs: {0: a, 1: go, 3: a}
automation_trigger:
  automations:
    - {triggers: {heard: a}, conditions: "{{ false }}", actions: [{delay: 1}, {say: "ran {{ trigger.platform }}"}]}
    - {triggers: {heard: go}, actions: [{action: automation.trigger, entity_id: automation.$1}, {say: after}]}
    - triggers: {heard: checked}
      actions: [{action: automation.trigger, entity_id: automation.$1, data: {skip_condition: false}}, {say: after}]
  inputs: {0: go, 2: checked}

# Modes
mode_single:
  automations:
    - triggers: {heard: go}
      actions: &slow [{say: "start {{ trigger.payload }}"}, {delay: 2.4}, {say: "end {{ trigger.payload }}"}]
  inputs: &burst {0: go a, 0.8: go b, 1.6: go c, 5.6: go d}
mode_restart:
  automations: [{triggers: {heard: go}, mode: restart, actions: *slow}]
  inputs: *burst
mode_restart_condition:
  automations: [{triggers: {heard: go}, mode: restart, conditions: "{{ trigger.payload != 'b' }}", actions: *slow}]
  inputs: {0: go a, 1: go b}
mode_queued:
  automations: [{triggers: {heard: go}, mode: queued, max: 2, max_exceeded: silent, actions: *slow}]
  inputs: *burst
mode_parallel:
  automations: [{triggers: {heard: go}, mode: parallel, max: 2, actions: *slow}]
  inputs: *burst
mode_queued_variables:
  sensor: {$a: x}
  automations:
    - triggers: {heard: go}
      mode: queued
      variables: {seen: "{{ states('sensor.$a') }}"}
      conditions: {condition: state, entity_id: sensor.$a, state: x}
      actions: [{say: "{{ seen }} {{ states('sensor.$a') }}"}, {delay: 3}]
  inputs: {0: go, 1: go, 2: a z}

# Documented differences
retained_message:
  differs: A retained message is old news, so it fires nothing.
  retained: {$a: old}
  automations: [{triggers: {heard: a}, actions: {say: "got {{ trigger.payload }}"}}]
  inputs: {0: a new}
  hubd: ["> a new", got new]
first_reading:
  differs: An entity's first reading is no change, so it fires nothing.
  sensor: {$a: null}
  automations: [{triggers: {trigger: state, entity_id: sensor.$a}, actions: *change}]
  inputs: {0: a x, 1: a z}
  hubd: ["> a x", "> a z", x to z]
first_number:
  differs: An entity's first reading crosses no threshold.
  sensor: {$a: null}
  automations: [{triggers: {trigger: numeric_state, entity_id: sensor.$a, above: 10}, actions: *change}]
  inputs: {0: a 11, 1: a 5, 2: a 12}
  hubd: ["> a 11", "> a 5", "> a 12", 5 to 12]

# Helpers, groups, scenes and blueprints
numbers_and_counters:
  input_number: {$n: {min: 1, max: 5, step: 3}}
  counter: {$c: {initial: 2, maximum: 3}}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: input_number.increment, entity_id: input_number.$n}
        - {action: counter.increment, entity_id: counter.$c}
        - say: "{{ states('input_number.$n') }} is {{ states('counter.$c') }}"
  inputs: {0: go, 1: go}
choices_texts_and_times:
  input_select: {$s: {options: [a, b]}}
  input_text: {$t: {}}
  input_datetime: {$d: {has_date: true, has_time: true}, $h: {has_time: true}}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: input_select.select_previous, entity_id: input_select.$s}
        - {action: input_text.set_value, entity_id: input_text.$t, data: {value: "a {{ 1 }}"}}
        - {action: input_datetime.set_datetime, entity_id: input_datetime.$d, data: {date: "2026-03-01", time: "7:30"}}
        - {action: input_datetime.set_datetime, entity_id: input_datetime.$h, data: {time: "06:15:00"}}
        - say: >-
            {{ states('input_select.$s') }}, {{ states('input_text.$t') }}, {{ states('input_datetime.$d') }},
            {{ state_attr('input_datetime.$h', 'timestamp') }}
  inputs: {0: go}
button_press:
  input_button: {$b: {}}
  automations:
    - {triggers: {heard: go}, actions: {action: input_button.press, entity_id: input_button.$b}}
    - {triggers: {trigger: state, entity_id: input_button.$b}, actions: {say: pressed}}
  inputs: {0: go, 1: go}
group_as_entity_and_target:
  input_boolean: {$a: {}, $b: {}}
  group: {$g: {entities: [input_boolean.$a, input_boolean.$b]}}
  automations:
    - {triggers: {heard: one}, actions: {action: input_boolean.turn_on, entity_id: input_boolean.$a}}
    - {triggers: {heard: none}, actions: {action: homeassistant.turn_off, entity_id: group.$g}}
    - triggers: {trigger: state, entity_id: group.$g, from: ["on", "off"]}
      actions: {say: "{{ trigger.to_state.state }} {{ expand('group.$g') | map(attribute='state') | sort | join }}"}
  inputs: {0: one, 1: none}
scene_and_snapshot:
  input_boolean: {$a: {}}
  input_select: {$s: {options: [a, b]}}
  scene: [{name: $night, entities: {input_boolean.$a: "on", input_select.$s: b}}]
  automations:
    - triggers: {heard: go}
      actions:
        - {action: scene.create, data: {scene_id: $before, snapshot_entities: [input_boolean.$a, input_select.$s]}}
        - {scene: scene.$night}
        - say: "{{ states('input_boolean.$a') }} {{ states('input_select.$s') }}"
        - {action: scene.turn_on, target: {entity_id: scene.$before}}
        - say: "{{ states('input_boolean.$a') }} {{ states('input_select.$s') }}"
  inputs: {0: go}
template_entities:
  sensor: {$t: "10"}
  template:
    - sensor: {name: $twice, state: "{{ states('sensor.$t') | float(0) * 2 }}"}
      binary_sensor: {name: $hot, state: "{{ states('sensor.$t') | float(0) > 20 }}", delay_on: {seconds: 1}}
  automations:
    - triggers: {trigger: state, entity_id: [sensor.$twice, binary_sensor.$hot]}
      actions: {say: "now {{ trigger.to_state.state }}"}
  inputs: {0: t 21, 2: tick}
blueprint_with_defaults:
  automations:
    - use_blueprint: {path: echo.yaml, input: {question: $go, answer: $out}}
    - use_blueprint: {path: echo.yaml, input: {question: $other, answer: $out, word: bye, then: [{say: more}]}}
  inputs: {0: go you, 1: other all}
dotted_kinds:
  switch: {$a: "OFF", $b: "OFF"}
  sensor: {$t: {state: "10", device_class: temperature, unit_of_measurement: °C}}
  automations:
    - triggers: {trigger: switch.turned_on, target: {entity_id: [switch.$a, switch.$b]}, options: {behavior: all}}
      actions: {say: both}
    - triggers:
        trigger: temperature.crossed_threshold
        target: {entity_id: sensor.$t}
        options: {threshold: {type: above, value: {number: 20, unit_of_measurement: °C}}}
      conditions: {condition: switch.is_on, target: {entity_id: switch.$a}}
      actions: {say: warm}
  inputs: {0: a ON, 1: b ON, 2: t 25, 3: t 26}
templates_as_keys_and_topics:
  automations:
    - trigger_variables: {base: $go}
      triggers: {trigger: mqtt, topic: "{{ base }}"}
      variables: {made: {"{{ 'a' ~ 1 }}": b}}
      actions: {say: "is {{ made.a1 }}"}
  inputs: {0: go}
internal_events:
  input_boolean: {$a: {}}
  automations:
    - {triggers: {heard: go}, actions: {action: input_boolean.turn_on, entity_id: input_boolean.$a}}
    - triggers: {trigger: event, event_type: state_changed, event_data: {entity_id: input_boolean.$a}}
      actions: {say: "{{ trigger.event.data.new_state.state }}"}
  inputs: {0: go}
notices:
  automations:
    - {triggers: {heard: go}, actions: {action: persistent_notification.create, data: {message: wet, notification_id: $n}}}
    - {triggers: {heard: done}, actions: {action: persistent_notification.dismiss, data: {notification_id: $n}}}
    - triggers: {trigger: persistent_notification, notification_id: $n, update_type: [added, removed]}
      actions: {say: "{{ trigger.update_type }} {{ trigger.notification.message }}"}
  inputs: {0: go, 1: done}
shell_answer:
  shell_command: {$echo: "echo {{ word }}"}
  automations:
    - triggers: {heard: go}
      actions:
        - {action: shell_command.$echo, data: {word: hi}, response_variable: answer}
        - say: "{{ answer.stdout }} {{ answer.returncode }}"
  inputs: {0: go}
