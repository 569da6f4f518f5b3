import FoundationEssentials
import HubCore
import Templates

extension Reader {
    func timeOfDay(_ trigger: Trigger, _ config: Config) -> Arming {
        config.require("at", example: "\"22:00\"")
        let days = weekdays(config)
        let times = config.sections("at", shorthand: "entity_id").map { entry in
            let source = TimeSource(entry.value("entity_id", .text), entry, "entity_id", reader: self)
            return (source, offset: fixedPeriod(entry, "offset", signed: true)?.seconds ?? 0)
        }
        return { [unowned engine] watch in
            for (source, offset) in times {
                func next(after now: Date) -> Date? {
                    WallTime.next(after: now) { day in
                        let date = source.date ?? source.timeOfDay.map { WallTime(day: day, second: $0).date }
                        return date.map { $0 + offset }.flatMap { days.contains(WallTime($0).weekday) ? $0 : nil }
                    }
                }
                // An automation can keep setting the entity to a moment from now.
                var lineage: Lineage?
                let schedule = Schedule(for: watch, isDaily: source.entity == nil, next: next) {
                    lineage?.carryOver()
                    watch.fireOnTime(trigger, ["entity_id": Value(source.entity?.id.description)])
                }
                guard let entity = source.entity else { continue }
                engine.changes(of: entity).listen(for: watch) { _ in
                    lineage = Lineage(engine)
                    schedule.plan()
                }
            }
        }
    }

    func timePattern(_ trigger: Trigger, _ config: Config) -> Arming {
        let hours = config.optional("hours", Self.pattern(below: 24))
        // A smaller unit that is left out is 0, and a larger one is any.
        let minutes = config.optional("minutes", Self.pattern(below: 60)) ?? hours.map { _ in [0] }
        let seconds = config.optional("seconds", Self.pattern(below: 60)) ?? [0]
        if minutes == nil { config.require("seconds", example: "\"/30\"") }
        func next(after date: Date) -> Date? {
            let start = Int(date.timeIntervalSince1970)
            for minute in stride(from: start - start % 60, to: start + 3 * 86400, by: 60) {
                let wall = WallTime(Date(timeIntervalSince1970: Double(minute))).second / 60
                guard hours?.contains(wall / 60) != false, minutes?.contains(wall % 60) != false,
                    let second = seconds.first(where: { minute + $0 > start })
                else { continue }
                return Date(timeIntervalSince1970: Double(minute + second))
            }
            return nil
        }
        return { watch in Schedule(for: watch, isDaily: false, next: next) { watch.fireOnTime(trigger, [:]) } }
    }

    func sunEvent(_ trigger: Trigger, _ config: Config) -> Arming {
        let offset = fixedPeriod(config, "offset", signed: true) ?? .zero
        return sunEvent(
            trigger, config.value("event", .word("sunset", "sunrise")), offset: offset, sun: sun(config, "event"))
    }

    func sunEvent(_ trigger: Trigger, _ event: String, offset: Duration, sun: Sun?) -> Arming {
        func next(after date: Date) -> Date? {
            WallTime.next(after: date) { day in
                sun?.event(isRising: event == "sunrise", day: day - Int(offset.seconds / 86400)).map {
                    $0 + offset.seconds
                }
            }
        }
        return { watch in
            Schedule(for: watch, isDaily: true, next: next) {
                watch.fireOnTime(trigger, ["event": .string(event), "offset": Value(offset)])
            }
        }
    }

    private static func pattern(below limit: Int) -> Format<[Int]> {
        Format(example: "\"/5\"", placeholder: [0]) { text throws(BadValue) in
            if text == "*" { return Array(0..<limit) }
            if let number = Int(text), (0..<limit).contains(number) { return [number] }
            guard text.hasPrefix("/"), let step = Int(text.dropFirst()), (1...limit).contains(step) else {
                throw BadValue("is no pattern", fix: "Write a number below \(limit), \"/5\" for every fifth, or \"*\"")
            }
            return Array(stride(from: 0, to: limit, by: step))
        }
    }
}

extension Watch {
    fileprivate func fireOnTime(_ trigger: Trigger, _ members: Variables) {
        let now = engine.hub.now.date
        fire(
            Firing(trigger: trigger, detail: LocalTime.text(now, format: "%T")) {
                members.merging(["now": .time(Timestamp(local: now))]) { $1 }
            })
    }
}
