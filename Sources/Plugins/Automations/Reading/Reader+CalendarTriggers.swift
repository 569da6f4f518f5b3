import FoundationEssentials
import HubCore
import Services
import Templates

extension Reader {
    func calendarEvent(_ trigger: Trigger, _ config: Config) -> Arming {
        let edge = config.value("event", .word("start", "end"), default: "start")
        return calendarEvent(trigger, edge, offset: fixedPeriod(config, "offset", signed: true) ?? .zero, in: config)
    }

    func dottedCalendarEvent(_ trigger: Trigger, _ config: Config) -> Arming {
        let options = config.section("options")
        let offset = fixedPeriod(options, "offset", signed: true) ?? .zero
        let isBefore = options.optional("offset_type", .word("before", "after")) == "before"
        return calendarEvent(
            trigger, trigger.kind == "calendar.event_ended" ? "end" : "start",
            offset: isBefore ? .zero - offset : offset,
            in: config.section("target"))
    }

    private func calendarEvent(_ trigger: Trigger, _ edge: String, offset: Duration, in target: Config) -> Arming {
        let ids = entities(target).map(\.id)
        if let other = ids.first(where: { $0.domain != Calendars.domain }) {
            target.fault("entity_id", "\(other) is no calendar", fix: "Name one like calendar.bins")
        }
        let calendars = engine.calendars
        func time(of event: CalendarEvent) -> Date { (edge == "end" ? event.end : event.start) + offset.seconds }
        func next(after now: Date) -> Date? {
            ids.lazy.flatMap { calendars.events[$0] ?? [] }.map(time).filter { $0 > now }.min()
        }
        return { watch in
            weak var own: Schedule?
            let schedule = Schedule(for: watch, isDaily: true, next: next) {
                for id in ids {
                    for event in calendars.events[id] ?? [] where time(of: event) == own?.fired {
                        let members = event.members.merging(["all_day": .bool(event.isAllDay)]) { $1 }
                        watch.fire(
                            Firing(trigger: trigger, detail: "the \(edge) of “\(event.summary.abridged(to: 60))”") {
                                [
                                    "entity_id": .string("\(id)"), "event": .string(edge), "offset": Value(offset),
                                    "calendar_event": Value(.object(members)),
                                ]
                            })
                    }
                }
            }
            own = schedule
            calendars.onChange[ObjectIdentifier(schedule)] = schedule.planUnlessDue
            watch.onCancel { calendars.onChange[ObjectIdentifier(schedule)] = nil }
        }
    }
}
