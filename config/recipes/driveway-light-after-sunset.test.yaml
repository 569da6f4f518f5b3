config: house.yaml
start: 2026-03-02 17:00           # the sun sets at 18:13
steps:
  - set: {person.mira: not_home, person.theo: not_home}
  - {at: "18:10", set: {person.mira: home}, expect: {light.driveway: "off"}}
  - {at: "18:20", set: {person.theo: home}, expect: {light.driveway: "on"}}
  - {at: "18:23", command: {cover.main: OPEN}}
  - {at: "18:27", expect: {light.driveway: "on"}}
  - {at: "18:29", expect: {light.driveway: "off"}}
