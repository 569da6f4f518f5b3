config: house.yaml
start: 2026-03-02 08:00
steps:
  - set: {person.mira: home, person.theo: home}
  - {after: 1m, command: {cover.main: OPEN}}
  - {after: 1m, set: {person.mira: not_home}}
  - {after: 5m, expect: {cover.main: open, zone.home: 1}}
  - set: {person.theo: not_home}
  - {after: 110s, expect: {cover.main: open}}
  - {after: 1m, expect: {cover.main: closed}}
