config: house.yaml
start: 2026-03-02 09:00
steps:
  - set: {person.mira: not_home, person.theo: not_home}
  - {at: "10:00", command: {button.main_wall_button: PRESS}}
  - at: "10:02"
    expect_message: {topic: alerts/garage, payload: "The garage opened at 10:00, with nobody home."}

  # No alert for someone who comes home.
  - command: {cover.main: CLOSE}
  - {at: "12:00", command: {cover.main: OPEN}}
  - {after: 20s, set: {person.mira: home}}
  - {after: 5m, expect_no_message: alerts/garage}
