# Each template is published between square brackets; one that fails publishes nothing.
# A group is a text with one template a line, or a list. In a list, a documented difference is written
# {template: TEXT, differs: REASON, hubd: ["[RESULT]"]}, with `hubd: []` if it fails there.
entities:
  sensor:
    temperature: {state: "21.5", unit_of_measurement: °C}
    count: "7"
    word: Hello World
    moment: "2024-03-10T12:30:45+00:00"
    nested: {state: '{"a": {"b": 42}}', value_template: "{{ value_json.a.b }}"}
    car: {state: parked, attributes: {battery: 80, range: 312.5, locked: true, tags: [a, b], place: {x: 1}}}
    silent: null
  binary_sensor: {door: "ON", window: "OFF"}
  switch: {pump: "OFF"}
  input_boolean: {guest: {}}
  timer: {egg: {duration: "00:05:00"}}

templates:
  arithmetic: |
    {{ 1 + 2 * 3 }} {{ (1 + 2) * 3 }} {{ 10 - 2 - 3 }}
    {{ 7 / 2 }} {{ 6 / 2 }}
    {{ 7 // 2 }} {{ -7 // 2 }} {{ 7 // -2 }}
    {{ 7.5 // 2 }} {{ -7.5 // 2 }}
    {{ 7 % 3 }} {{ -7 % 3 }} {{ 7 % -3 }}
    {{ 7.5 % 2 }} {{ -7.5 % 2 }}
    {{ 2 ** 10 }} {{ 2 ** -1 }} {{ 4 ** 0.5 }}
    {{ 2 ** 3 ** 2 }}
    {{ -2 ** 2 }}
    {{ +3 }} {{ - -3 }} {{ -(1 + 1) }}
    {{ 1 + 1.0 }} {{ 2 * 1.5 }}
    {{ true + true }} {{ false * 3 }}
    {{ 'a' + 'b' }} {{ 'ab' * 3 }} {{ 2 * 'x' }} <{{ 'x' * -1 }}>
    {{ [1] + [2] }} {{ [0] * 3 }}
    {{ 1 ~ 2 ~ 'a' ~ none ~ true ~ 1.0 ~ [1] }}
    {{ 2 * 3 ~ 4 }}
    {{ 1 + '2' | int * 3 }}
    {{ -3 | abs }} {{ 1 - 3 | abs }}
    {{ '%d and %s' % (1, 'a') }} {{ '%.1f' % 2.25 }}
  logic: |
    {{ 1 < 2 }} {{ 2 <= 2 }} {{ 1 > 2 }} {{ 1 >= 2 }} {{ 1 != 2 }}
    {{ 1 == 1.0 }} {{ 1 == '1' }} {{ 1 == true }} {{ none == none }} {{ 0 == none }}
    {{ 1 < 2 < 3 }} {{ 3 > 2 > 2 }}
    {{ '10' < '9' }} {{ 'B' < 'a' }}
    {{ [1, 2] < [1, 3] }} {{ [1, 2] == [1, 2.0] }}
    {{ {'a': 1, 'b': 2} == {'b': 2, 'a': 1} }}
    {{ (1, 2) == [1, 2] }}
    {{ 0 or 'x' }} {{ 'a' or 'b' }} {{ '' or none }}
    {{ 1 and 'x' }} {{ 0 and 'x' }} {{ [] and 1 }}
    {{ not 0 }} {{ not 'false' }} {{ not [] }} {{ not {} }} {{ not 0.0 }}
    {{ not 1 == 2 }} {{ true or false and false }}
    {{ false and 1 / 0 }} {{ true or 1 / 0 }}
    {{ 'ell' in 'hello' }} {{ '' in 'a' }} {{ 2 in [1, 2] }} {{ 'a' in {'a': 1} }}
    {{ 3 not in [1, 2] }} {{ not 'a' in 'abc' }} {{ 'a' in ('a', 'b') }}
    {{ 'y' if 1 else 'n' }} {{ 'y' if '' else 'n' }}
    <{{ 'y' if false }}>
    {{ 'a' if false else 'b' if false else 'c' }}
    {{ 'a' if true else 'b' | upper }}
  printing: |
    {{ none }} {{ None }} {{ true }} {{ False }}
    {{ 0.1 + 0.2 }} {{ 1 / 3 }}
    {{ 1.0 }} {{ 1.50 }} {{ -0.0 }} {{ 100.0 }}
    {{ 1e3 }} {{ 1e15 }} {{ 1e16 }} {{ 1.5e300 }}
    {{ 0.0001 }} {{ 0.00001 }} {{ 1.5e-7 }}
    {{ 9007199254740993 }} {{ 9007199254740993 / 1 }} {{ 9500000000000000.0 }}
    {{ 1_000 }} {{ 0x1f }} {{ 0b101 }} {{ 0o17 }}
    {{ 'inf' | float }} {{ '-inf' | float }} {{ 'nan' | float }}
    {{ [1, 'a', none, true, 2.0, []] }}
    {{ {'b': 1, 'a': [none], 3: {}} }}
    {{ (1, 'a') }} {{ (1,) }} {{ () }}
    {{ ["it's", 'say "x"', 'a\'b"c', 'a\nb', 'a\\b', 'ü'] }}
    {{ 'a\tb\u00e9\x41' }}
    {{ 'a' 'b' }}
    {{ [1, 2,] }} {{ {'a': 1, 'a': 2,} }}
    {{ '}}' }} {{ '{{' }} {{ {'a': {'b': 1}} }}
  indexing: |
    {{ [1, 2, 3][0] }} {{ [1, 2, 3][-1] }} {{ [1, 2, 3].1 }}
    {{ 'hello'[1] }} {{ 'hello'[-1] }} {{ 'grüße'[3] }}
    {{ 'hello'[1:3] }} {{ 'hello'[:2] }} {{ 'hello'[-3:] }} {{ 'hello'[:-1] }}
    {{ 'hello'[::-1] }} {{ 'hello'[::2] }} {{ 'hello'[3:0:-1] }}
    {{ [1, 2, 3][1:99] }} {{ [1, 2, 3][2:1] }} {{ [1, 2, 3][-99:1] }}
    {{ {'a': {'b': 2}}.a.b }} {{ {'a': 1}['a'] }} {{ {1: 'x'}[1] }}
    <{{ [1][5] }}>
    <{{ {'a': 1}.b }}>
    {{ {'items': 1}['items'] }}
  undefined: |
    <{{ nothing }}>
    {{ nothing ~ 'a' }} {{ not nothing }}
    {{ nothing == none }} {{ nothing == '' }} {{ nothing != 1 }}
    {{ nothing | length }} {{ nothing | list }}
    {% for x in nothing %}a{% else %}empty{% endfor %}
    <{{ none.a }}>
    {{ 1 in nothing }}
  statements: |
    {% if 1 > 2 %}a{% elif 2 > 1 %}b{% else %}c{% endif %}
    {% if none %}a{% elif 0 %}b{% else %}c{% endif %}
    <{% if false %}a{% endif %}>
    {% set x = 2 %}{% set x = x * 3 %}{{ x }}
    {% set a, b = 1, 2 %}{{ b }}-{{ a }}
    {% set x %}a{{ 1 }}{% endset %}{{ x | upper }}
    {% if true %}{% set x = 1 %}{% endif %}{{ x }}
    {% set x = 0 %}{% for i in [1, 2] %}{% set x = x + i %}{{ x }} {% endfor %}{{ x }}
    {% set n = namespace(x=0) %}{% for i in [1, 2, 3] %}{% set n.x = n.x + i %}{% endfor %}{{ n.x }}
    {% set n = namespace(l=[]) %}{% for c in 'ab' %}{% set n.l = n.l + [c] %}{% endfor %}{{ n.l }}
    {% for x in 'abc' %}{{ loop.index }}{{ loop.index0 }}{{ loop.revindex }}{{ loop.revindex0 }} {% endfor %}
    {% for x in 'ab' %}{{ loop.first }} {{ loop.last }} {{ loop.length }};{% endfor %}
    {% for x in [1, 2, 3] %}{{ loop.previtem }}<{{ x }}>{{ loop.nextitem }};{% endfor %}
    {% for x in range(6) if x is odd %}{{ loop.index }}:{{ x }}{{ ',' if not loop.last }}{% endfor %}
    {% for x in [1] if x > 1 %}a{% else %}none{% endfor %}
    {% for k in {'b': 1, 'a': 2} %}{{ k }}{% endfor %}
    {% for k, v in {'b': 1, 'a': 2}.items() %}{{ k }}={{ v }};{% endfor %}
    {% for a in [1, 2] %}{% for b in 'xy' %}{{ loop.index }}{% endfor %}:{{ loop.index }} {% endfor %}
    {% for x in [1] %}{% endfor %}{{ x is defined }}
    a  {{- 1 -}}  b
    a {%- if true %} b {% endif -%} c
    a {# gone {{ 1 / 0 }} #} b {#- gone -#} c
    { a } % {{1}}{{2}}
  lines:
    - "{% if true %}\n  a\n{% endif %}\nb"
    - "{% for x in [1, 2] -%}\n  {{ x }}\n{%- endfor %}"
    - "{{ 1 +\n  2 }}{# a\nb #}"
  states: |
    {{ states('sensor.temperature') }} {{ states('sensor.temperature') is string }}
    {{ states('binary_sensor.door') }} {{ states('binary_sensor.window') }} {{ states('switch.pump') }}
    {{ states('input_boolean.guest') }} {{ states('timer.egg') }}
    {{ states('sensor.nested') }}
    {{ states('sensor.silent') }}
    {{ states('sensor.' ~ 'absent') }}
    {{ states('sensor.count') * 2 }} {{ states('sensor.count') | int * 2 }}
    {{ states.sensor.word.state }} {{ states.sensor['word'].state }} {{ states['sensor.word'].state }}
    {% set s = states.sensor.word %}{{ s.entity_id }} {{ s.name }} {{ s.domain }} {{ s.object_id }}
    {{ states.sensor.car.attributes.battery + 1 }} {{ states.sensor.car.attributes['tags'] }}
    {{ states.sensor.car.attributes.get('nope', 5) }} {{ 'range' in states.sensor.car.attributes }}
    {{ states.sensor['ab' ~ 'sent'] }}
    <{{ states.sensor['ab' ~ 'sent'].state }}>
    {{ states.sensor.word.last_changed <= now() }}
    {{ is_state('binary_sensor.door', 'on') }} {{ is_state('binary_sensor.door', 'ON') }}
    {{ is_state('sensor.count', 7) }} {{ is_state('sensor.count', ['6', '7']) }}
    {{ is_state('sensor.' ~ 'absent', 'unknown') }} {{ is_state('sensor.silent', 'unknown') }}
    {{ state_attr('sensor.car', 'range') }} {{ state_attr('sensor.car', 'locked') }}
    {{ state_attr('sensor.car', 'place') }} {{ state_attr('sensor.car', 'tags')[1] }}
    {{ state_attr('sensor.car', 'nope') }} {{ state_attr('sensor.' ~ 'absent', 'a') }}
    {{ state_attr('sensor.temperature', 'unit_of_measurement') }} {{ state_attr('sensor.car', 'friendly_name') }}
    {{ state_attr('timer.egg', 'duration') }}
    {{ is_state_attr('sensor.car', 'battery', 80) }} {{ is_state_attr('sensor.car', 'battery', '80') }}
    {{ is_state_attr('sensor.car', 'nope', none) }}
    {{ has_value('sensor.word') }} {{ has_value('sensor.silent') }} {{ has_value('sensor.' ~ 'absent') }}
    {{ expand('sensor.word', 'sensor.count') | map(attribute='state') | sort }}
    {{ expand('sensor.word', 'sensor.count', 'sensor.nested') | map(attribute='object_id') | list }}
    {{ expand(['sensor.word', 'sensor.word', 'sensor.' ~ 'absent']) | count }}
    {{ expand('binary_sensor.door', 'switch.pump') | selectattr('state', 'eq', 'on') | map(attribute='name') | join }}
    {{ ['sensor.count', 'switch.pump'] | map('states') | list }}
    {{ ['binary_sensor.door', 'switch.pump'] | select('is_state', 'on') | list }}
    {{ states.binary_sensor | selectattr('object_id', 'in', ['door', 'window']) | map(attribute='state') | sort }}
  numbers: |
    {{ '42' | int }} {{ ' 42 ' | int }} {{ '-4.9' | int }} {{ 4.9 | int }} {{ true | int }}
    {{ 'x' | int(5) }} {{ '' | int(default=6) }} {{ none | int(7) }} {{ 'x' | int(none) }}
    {{ 'ff' | int(base=16) }} {{ '0x1f' | int(0, 16) }} {{ '0x1f' | int(0) }}
    {{ '1e3' | int }} {{ '007' | int }} {{ '1_000' | int }} {{ '+5' | int }}
    {{ 'nan' | int(1) }}
    {{ int('3') }} {{ int('x', 4) }} {{ int(3.9) }}
    {{ '1.5' | float }} {{ 2 | float }} {{ ' 1e2 ' | float }} {{ '.5' | float }} {{ true | float }}
    {{ 'x' | float(0) }} {{ '1,5' | float(-1) }} {{ none | float('n') }} {{ '0x10' | float(0) }}
    {{ float('2') }} {{ float('x', default=1.5) }}
    {{ 2.5 | round }} {{ 3.5 | round }} {{ -0.5 | round }} {{ 2.6 | round(0) }}
    {{ 2.675 | round(2) }} {{ 0.125 | round(2) }} {{ 21.456 | round(1) }}
    {{ 5 | round(1) }} {{ '2.46' | round(1) }} {{ 1234 | round(-2) }}
    {{ 2.19 | round(1, 'floor') }} {{ 2.11 | round(1, 'ceil') }} {{ 2.1 | round(0, 'ceil') }}
    {{ 2.3 | round(1, 'half') }}
    {{ 'x' | round(1, default=0) }}
    {{ -2.5 | abs }} {{ 0 | abs }}
    {{ 3 | multiply(2) }} {{ '1.5' | multiply(3) }} {{ 'x' | multiply(2, 0) }}
    {{ is_number(1) }} {{ is_number('1.5') }} {{ is_number('x') }} {{ is_number(none) }} {{ is_number(true) }}
    {{ is_number('inf') }} {{ is_number('nan') }} {{ is_number('') }} {{ '3' | is_number }}
    {{ bool('on') }} {{ bool('Yes') }} {{ bool('enable') }} {{ bool('0') }} {{ bool('off') }} {{ bool(2) }}
    {{ 'x' | bool(false) }} {{ none | bool('d') }} {{ ' TRUE ' | bool }} {{ 0.0 | bool }}
    {{ min(3, 1, 2) }} {{ max([3, 1, 2]) }} {{ max(1, 2.0) }} {{ min(1, 1.0) }}
    {{ range(3) | list }} {{ range(1, 4) | list }} {{ range(5, 0, -2) | list }} {{ range(0) | list }}
    {{ 2 in range(3) }} {{ range(4) | length }} {{ range(2, 9)[1] }}
    {{ iif(true, 'a', 'b') }} {{ iif(0, 'a', 'b') }} {{ iif('off', 'a', 'b') }}
    {{ iif(none, 'a', 'b') }} {{ iif(none, 'a', 'b', 'c') }} {{ iif(1) }} {{ iif([]) }}
    {{ (1 > 2) | iif('a', 'b') }}
  text: |
    {{ nothing | default('d') }} {{ none | default('d') }} <{{ '' | default('d') }}>
    {{ '' | default('d', true) }} {{ 0 | default(1, boolean=true) }} <{{ nothing | default }}>
    {{ {'a': 1}.b | default(2) }} {{ [][0] | default(3) }}
    {{ 'aaa' | replace('a', 'b') }} {{ 'aaa' | replace('a', 'b', 2) }} {{ 121 | replace(1, 3) }}
    {{ 'ab' | replace('', '-') }}
    {{ 'ÄbC' | lower }} {{ 'straße' | upper }} {{ true | lower }} {{ none | upper }}
    {{ "it's a two-part_NAME 1st" | title }}
    {{ "it's a two-part_NAME 1st".title() }}
    {{ 'hELLO wORLD' | capitalize }} {{ 'hELLO wORLD'.capitalize() }}
    <{{ ' \t a b\n' | trim }}> {{ 'xxaxx' | trim('x') }}
    {{ 'grüße' | length }} {{ 'e\u0301' | length }} {{ '😀' | count }} {{ {'a': 1} | length }}
    {{ 1 | string + 'a' }} {{ [1, 'a'] | string | length }} {{ none | string }}
    {{ '%s is %d' | format('a', 3.9) }} {{ '%.2f%%' | format(2) }}
    {{ '%02d:%02d' | format(5, 7) }} {{ '%5s|%-5s|' | format('a', 'b') }}
    {{ '%x %X %+d %06.2f %e %g' | format(255, 255, 1, -3.14159, 1234.5, 0.5) }}
    {{ '%(a)s' | format(a=1) }}
    {{ 'Hello, World!' | slugify }} {{ ' a--b__c ' | slugify }} {{ 'a b' | slugify('-') }}
    {{ 'Küche Straße é' | slugify }}
    <{{ '' | slugify }}> {{ '!' | slugify }}
    {{ ' a  b '.split() }} {{ 'a,,b'.split(',') }} {{ 'a,b,c'.split(',', 1) }}
    {{ ''.split() }} {{ ''.split(',') }} {{ 'a b  c '.split(none, 1) }}
    <{{ ' a '.strip() }}> {{ 'xyaxy'.strip('yx') }}
    {{ 'aB'.lower() }} {{ 'aB'.upper() }} {{ 'a.a.a'.replace('.', '', 1) }}
    {{ 'abc'.startswith('ab') }} {{ 'abc'.endswith('b') }} {{ 'abc'.startswith(('x', 'a')) }}
    {{ '-'.join(['a', 'b']) }} {{ '-'.join('abc') }}
    {{ '{} {}'.format(1, 'a') }} {{ '{1}{0}'.format('a', 'b') }} {{ '{x}{{}}'.format(x=none) }}
    {{ '{:.1f} {:02d} {:>4}|{:<4}|{:^5}|'.format(2.26, 5, 'a', 'b', 'c') }}
    {{ '{:,} {:+.0f} {:.0%} {:x}'.format(1234567, 2.5, 0.256, 255) }}
  patterns: |
    {{ 'a1b22' | regex_replace('[0-9]+', '#') }} {{ 'a1' | regex_replace('\\d') }}
    {{ 'john smith' | regex_replace('(\\w+) (\\w+)', '\\2 \\1') }}
    {{ 'aA' | regex_replace(find='a', replace='$1', ignorecase=true) }}
    {{ 'abc' | regex_replace('x*', '-') }}
    {{ ' a  b ' | regex_replace('^\s+|\s+$', '') }}
    {{ 'abc' | regex_match('b') }} {{ 'abc' | regex_match('a.') }} {{ 'ABC' | regex_match('a', true) }}
    {{ 'abc' | regex_search('b') }} {{ 'abc' | regex_search('^b') }} {{ 123 | regex_search('\\d{3}') }}
    {{ 'a1b22' | regex_findall('\\d+') }} {{ 'a' | regex_findall('x') }}
    {{ 'a=1 b=2' | regex_findall('(\\w)=\\d') }} {{ 'a=1 b=2' | regex_findall('(\\w)=(\\d)') }}
    {{ '<a><b>' | regex_findall('<.+?>') }} {{ 'cat concat' | regex_findall('\\b(?:cat|dog)\\b') }}
    {{ 'abc' is match('b') }} {{ 'abc' is search('b') }} {{ 'ABC' is match('a', ignorecase=true) }}
  json: |
    {{ {'b': 1, 'a': [true, none, 1.0, 'x']} | to_json }}
    {{ 'ü"\n/' | to_json }} {{ none | to_json }} {{ (1, 2) | to_json }}
    {{ {'b': 1, 'a': 2} | to_json(sort_keys=true) }}
    {{ {1: 2} | to_json }}
    {{ '{"b": [1, 2.0, null, true], "a": "\\u00fc"}' | from_json }}
    {{ ('{"a": {"b": 5}}' | from_json).a.b + 1 }} {{ '1e2' | from_json }}
    {{ 'nope' | from_json(default='d') }}
  collections: |
    {{ 'abc' | list }} {{ {'a': 1} | list }} {{ (1, 2) | list }}
    {{ [1, none, 'a', 2.0] | join(', ') }} {{ [1, 2] | join }} <{{ [] | join(',') }}>
    {{ [{'n': 'a'}, {'n': 'b'}] | join('+', attribute='n') }}
    {{ [3, 1, 2] | min }} {{ [3, 1, 2] | max }} {{ ['10', '9'] | max }} {{ ['a', 'B'] | max }}
    {{ [{'v': 2}, {'v': 1}] | min(attribute='v') }}
    <{{ [] | max }}> {{ [] | min | default('d') }}
    {{ [1, 2] | sum }} {{ [1, 2.5] | sum }} {{ [] | sum }} {{ [1] | sum(start=10) }}
    {{ [{'v': 2}, {'v': 1}] | sum(attribute='v') }}
    {{ [0.1, 0.2, 0.3] | sum }}
    {{ [1, 2] | first }} {{ [1, 2] | last }} {{ 'abc' | first }} {{ 'abc' | last }}
    <{{ [] | first }}> {{ [] | last | default('d') }}
    {{ [3, 1.5, 2] | sort }} {{ [1, 3, 2] | sort(reverse=true) }}
    {{ ['b', 'A', 'a', 'C'] | sort }} {{ ['b', 'A', 'a', 'C'] | sort(case_sensitive=true) }}
    {{ [{'v': 1, 'n': 'a'}, {'v': 2}, {'v': 1, 'n': 'b'}] | sort(attribute='v', reverse=true) }}
    {{ [1, 2, 3] | reverse | list }} {{ 'abc' | reverse }}
    {{ [2, 1, 2, 1.0] | unique | list }} {{ ['a', 'A', 'b'] | unique | list }}
    {{ ['1', '2'] | map('int') | sum }} {{ ['a'] | map('upper') | list }}
    {{ ['1', 'x'] | map('float', 0) | list }} {{ ['ab'] | map('replace', 'a', 'c') | list }}
    {{ [{'a': {'b': 1}}] | map(attribute='a.b') | list }} {{ [[1, 2]] | map(attribute=1) | list }}
    {{ [{'a': 1}, {}] | map(attribute='a', default=0) | list }}
    {{ [0, 1, '', 'a', none] | select | list }} {{ [0, 1, '', none] | reject | list }}
    {{ range(5) | select('odd') | list }} {{ range(5) | reject('gt', 2) | list }}
    {{ [1, 2, 3] | select('>=', 2) | list }} {{ [1, 2] | select('==', 2) | list }} {{ [1, 2] | select('!=', 2) | list }}
    {{ ['on', 'unknown'] | reject('in', ['unknown', 'unavailable']) | list }}
    {{ ['ab', 'ba'] | select('match', 'a') | list }} {{ ['1', 'x'] | select('is_number') | list }}
    {{ [{'a': 1}, {'a': 0}, {}] | selectattr('a') | list }} {{ [{'a': 1}, {}] | rejectattr('a', 'defined') | list }}
    {{ [{'a': 1}, {'a': 2}] | rejectattr('a', 'eq', 1) | first }}
    {{ [5] | random }} {{ 'a' | random }} {{ range(3, 4) | random }}
    {{ {'a': 1}.get('a') }} {{ {'a': 1}.get('b') }} {{ {'a': 1}.get('b', 2) }}
    {% set d = {'b': 1, 'a': 2} %}{{ d.keys() | list }} {{ d.values() | list }} {{ d.items() | list }}
  tests: |
    {{ none is none }} {{ 0 is none }} {{ nothing is none }} {{ 1 is not none }}
    {{ nothing is defined }} {{ nothing is undefined }} {{ none is defined }} {{ {'a': 1}.b is defined }}
    {{ 1 is number }} {{ 1.5 is number }} {{ '1' is number }} {{ true is number }}
    {{ 'a' is string }} {{ 1 is string }} {{ true is boolean }} {{ 1 is boolean }}
    {{ true is true }} {{ 1 is true }} {{ false is false }} {{ 0 is false }}
    {{ 1 is in [1] }} {{ 'a' is in 'abc' }} {{ 2 is not in([1]) }}
    {{ 1 is eq 1 }} {{ 1 is ne(1) }} {{ 1 is lt 2 }} {{ 2 is le 2 }} {{ 1 is gt 2 }} {{ 2 is ge 2 }}
    {{ 3 is odd }} {{ -3 is odd }} {{ 0 is even }} {{ 2.0 is even }}
    {{ {} is mapping }} {{ [] is mapping }} {{ [] is iterable }} {{ 'a' is iterable }} {{ 1 is iterable }}
    {{ 1 + 2 is even }}
    {{ not none is none }} {{ 1 is number and 'a' is string }} {{ 'y' if 1 is odd else 'n' }}
  times: |
    {{ now().year > 2023 }} {{ (now() - utcnow()).total_seconds() | abs < 5 }}
    {{ utcnow().isoformat()[-6:] }} {{ now().strftime('%Z') in ['CET', 'CEST'] }}
    {{ (as_timestamp(now()) - now().timestamp()) | abs < 5 }}
    {{ today_at('06:30').strftime('%H:%M:%S') }} {{ today_at().hour }} {{ today_at('23:59:58').second }}
    {{ today_at('10:00') - today_at('08:30') }} {{ today_at() <= now() }}
    {{ now() + timedelta(minutes=1) > now() }}
    {{ as_datetime('2024-03-10T12:30:45+00:00') }} {{ as_datetime('2024-03-10T12:30:45Z') }}
    {{ as_datetime('2024-03-10 12:30:45') }} {{ as_datetime('2024-03-10') }}
    {{ as_datetime('2024-03-10T12:30:45.5-05:30') }}
    {{ as_datetime(1710073845) }} {{ as_datetime('1710073845.25') }} {{ 0 | as_datetime }}
    {{ as_datetime('nope') }} {{ as_datetime('nope', 'd') }}
    {{ as_local(as_datetime('2024-01-10T23:30:00Z')) }} {{ '2024-07-10T23:30:00Z' | as_datetime | as_local }}
    {{ as_local(as_datetime('2024-01-10 12:00')) }}
    {{ as_timestamp('2024-03-10T12:30:45+00:00') }} {{ states('sensor.moment') | as_timestamp }}
    {{ as_timestamp('2024-07-01 00:00:00') }} {{ as_timestamp('2024-01-01') }}
    {{ as_timestamp('nope', 0) }} {{ as_timestamp(none, default='d') }}
    {{ as_timestamp(1710073845, 'd') }}
    {{ 1710073845 | timestamp_local }} {{ 1720073845.5 | timestamp_local }}
    {{ 1710073845 | timestamp_utc }} {{ -1 | timestamp_utc }}
    {{ 1710073845 | timestamp_custom('%H:%M') }} {{ 1710073845 | timestamp_custom('%H:%M', false) }}
    {{ 1710073845 | timestamp_custom }} {{ 'x' | timestamp_custom('%H', default='d') }}
    {{ 1709622245 | timestamp_custom('%a %A %b %B %d %m %y %Y %j %w') }}
    {{ 1709622245 | timestamp_custom('%I:%M:%S %p %z %Z %% %f') }}
    {{ 1709622245 | timestamp_custom('%-d.%-m. %-H %-I %e|%F %T') }}
    {{ 1735560000 | timestamp_custom('%U %W %V %G %u') }}
    {{ 1711846799 | timestamp_local }} {{ 1711846800 | timestamp_local }}
    {{ 1729989000 | timestamp_local }} {{ 1729992600 | timestamp_local }}
    {{ strptime('2024-03-10 08:05', '%Y-%m-%d %H:%M') }} {{ strptime('7:05', '%H:%M') }}
    {{ strptime('10 Mar 24 1:05 PM +0100', '%d %b %y %I:%M %p %z') }}
    {{ strptime('x', '%H', 'd') }} {{ strptime('2023-02-29', '%Y-%m-%d', 'd') }}
    {% set t = as_datetime(1710073845.25) %}{{ [t.year, t.month, t.day, t.hour, t.minute, t.second, t.microsecond] }}
    {% set t = as_datetime(1710073845) %}{{ t.weekday() }} {{ t.isoweekday() }} {{ t.timestamp() }}
    {% set t = as_datetime(1710073845) %}{{ t.isoformat() }} {{ t.date() }} {{ t.date().isoformat() }}
    {{ as_datetime(1710073845).replace(hour=0, minute=1, second=0, microsecond=0) }}
    {{ as_local(as_datetime(1710073845)).replace(month=7) }}
    {{ as_datetime('2024-02-28T12:00:00Z') + timedelta(days=2) }} {{ as_datetime(0) - timedelta(seconds=1) }}
    {{ as_local(as_datetime('2024-03-30T11:00:00Z')) + timedelta(days=1) }}
    {{ as_local(as_datetime('2024-03-31T10:00:00Z')) - as_local(as_datetime('2024-03-30T11:00:00Z')) }}
    {{ as_datetime('2024-03-10T13:00:00+01:00') == as_datetime('2024-03-10T12:00:00Z') }}
    {{ as_datetime(86400).date() > as_datetime(0).date() }} {{ as_datetime(86400).date() - as_datetime(0).date() }}
    {{ timedelta(minutes=90) }} {{ timedelta() }} {{ timedelta(days=1) }} {{ timedelta(weeks=1, seconds=1) }}
    {{ timedelta(seconds=-1) }} {{ timedelta(milliseconds=1500) }} {{ timedelta(hours=1.5) }}
    {% set d = timedelta(hours=-1) %}{{ d.days }} {{ d.seconds }} {{ d.total_seconds() }}
    {{ timedelta(hours=1) * 2 }} {{ timedelta(hours=1) / 4 }} {{ timedelta(hours=1) / timedelta(minutes=8) }}
    {{ timedelta(1, 30) }} {{ timedelta(hours=1) > timedelta(minutes=59) }} {{ not timedelta() }}
  failing: |
    {{ 1 / 0 }}
    {{ 1 // 0 }}
    {{ 1.0 % 0 }}
    {{ 'a' + 1 }}
    {{ 1 + 2 ~ 3 }}
    {{ none + 1 }}
    {{ -'a' }}
    {{ states('sensor.count') > 5 }}
    {{ none < 1 }}
    {{ 1 in 'abc' }}
    {{ 1 in none }}
    {{ nothing.a }}
    {{ nothing.a | default(1) }}
    {{ nothing + 1 }}
    {{ nothing > 1 }}
    {{ nothing | int }}
    {{ nothing | int(0) }}
    {{ nothing | float(0) }}
    {{ 'x' | int }}
    {{ none | int }}
    {{ 'inf' | int }}
    {{ states('sensor.silent') | float }}
    {{ float('') }}
    {{ 'x' | round }}
    {{ '-1' | abs }}
    {{ 'x' | bool }}
    {{ 'x' | multiply(2) }}
    {{ 5 | length }}
    {{ none | list }}
    {{ ['1'] | sum }}
    {{ [1, 'a'] | sort }}
    {{ '{' | from_json }}
    {{ '%d' | format('a') }}
    {{ '%s %s' | format(1) }}
    {{ '{} {}'.format(1) }}
    {{ ','.join([1]) }}
    {{ 'a'.split('') }}
    {{ state_attr('sensor.car', 'nope').split() }}
    {{ 'abc'[::0] }}
    {{ range(1, 5, 0) | list }}
    {{ range(1.5) | list }}
    {{ range(1000000) | length }}
    {% for x in 5 %}{% endfor %}
    {% set a, b = [1] %}
    {% set d = {} %}{% set d.a = 1 %}
    {{ iif(true, 1, 1 / 0) }}
    {{ as_timestamp('nope') }}
    {{ 'x' | timestamp_local }}
    {{ '1710073845' | timestamp_custom('%H') }}
    {{ strptime('x', '%H') }}
    {{ today_at('25:00') }}
    {{ as_datetime('2024-03-10 12:00') < now() }}
    {{ as_datetime(0).replace(month=13) }}
    {{ now() + 1 }}
    {{ timedelta(minutes='5') }}
  macros_and_collections: |
    {% macro twice(a, b=2) %}{{ a * b }}{% endmacro %}{{ twice(3) }} {{ twice('x', b=3) }}
    {% from 'words.jinja' import shout, mark %}{{ shout('hi', 2) }} {{ mark }}
    {% import 'words.jinja' as w %}{{ w.shout('ho') }}
    {{ timedelta(**{'minutes': 2}) }} {{ max(*[1, 5, 2]) }}
    {{ '<p>a  <b>b</b> &amp; c</p>' | striptags }}
    {{ {'a': {'x': 1}} | combine({'a': {'y': 2}}, recursive=true) }} {{ combine({'a': 1}, {'b': 2}) }}
    {{ [1, [2, [3]]] | flatten }} {{ flatten([1, [2, [3]]], levels=1) }}
    {{ {'b': 1, 'A': 2} | dictsort }} {{ {'b': 1, 'a': 2} | dictsort(by='value') }}
    {{ relative_time(now() - timedelta(hours=3)) }} {{ time_until(now() + timedelta(days=2, seconds=5)) }}
    {{ states.sensor.count.as_dict().state }}
    {{ distance(47, 8, 47, 8) }} {{ distance(47, 8, 47.1, 8) | round }}
    {{ set([1, 1, 2]) | list | sort }} {{ [1, 2] | intersect([2, 3]) }} {{ [1, 2] | difference([2]) }}
    {{ 'a/b c&d' | urlencode }} {{ 'a.b.c'.rsplit('.', 1) }} {{ 'banana'.count('a') }} {{ [4, 5].index(5) }}
    {{ average([1, 2]) }} {{ median([1, 9, 2]) }} {{ sqrt(9) }} {{ log(8, 2) }}
    {% for key, items in [{'k': 'b'}, {'k': 'a'}, {'k': 'b'}] | groupby('k') %}{{ key }}{{ items | count }}{% endfor %}
    {% for n in range(5) %}{% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %}{{ n }}{% endfor %}
    {{ device_id('sensor.count') }} {{ device_entities('none') }} {{ area_entities('none') }} {{ area_name('none') }}
