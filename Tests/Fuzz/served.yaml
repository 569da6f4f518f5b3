# The house behind the targets `web`, `api` and `commands`. In virtual time it listens on no port and fetches nothing.
web: {password: plum-tree-1}
people: {mira: {owntracks: mira, password: plum-tree-by-the-gate}}
geofence: {home: {latitude: 47.1, longitude: 8.2}}
beacon: {driveway: {uuid: 2f6d0c4e8b1a4e57a3c971d05be84f26, heard_by: phones}}
check_in: {beacon: driveway}
door_sensor: {reed: {mqtt: {topic: reed}}}
garage: {main: {relay: {tasmota: {topic: relay}}, closed_sensor: reed, master_pin: 24680135}}
discovery: {}
history: {}
energy: {price: 0.3}
calendar: {bins: {url: "http://localhost/bins.ics"}}
mqtt_light: {porch: {schema: json, command_topic: porch, supported_color_modes: [rgb], area: Hall}}
mqtt_sensor: {plug: {state_topic: plug, unit_of_measurement: kWh}}
utility_meter: {month: {source: sensor.plug, cycle: monthly}}
input_boolean: {a: {}}
input_number: {level: {min: 0, max: 9}}
input_datetime: {alarm: {has_date: true, has_time: true}}
counter: {cups: {}}
timer: {tea: {}}
automations:
  - alias: hook
    triggers: {trigger: webhook, webhook_id: hook, local_only: false}
    actions: {event: heard, event_data: {all: "{{ trigger }}"}}
