config: house.yaml
start: 2026-03-02 21:00
steps:
  - {after: 1m, command: {cover.main: OPEN}}
  - {at: "21:59", expect: {cover.main: open}}
  - {at: "22:01", expect: {cover.main: closed}, expect_message: {topic: hub/events/door, contains: close_at_night}}

  # Opened again, and a power cut does not make the hub forget.
  - {at: "23:00", command: {cover.main: OPEN}}
  - {at: "23:05", hub: stop}
  - {at: "23:07", hub: start}
  - {at: "23:15", expect: {cover.main: open}}
  - {at: "23:16", expect: {cover.main: closed}}

  # On hold, it stays open.
  - {at: "23:30", command: {cover.main: OPEN, switch.main_hold: "ON"}}
  - {after: 1h, expect: {cover.main: open}}
