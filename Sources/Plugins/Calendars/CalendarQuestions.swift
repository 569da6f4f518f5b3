import FoundationEssentials
import HubCore
import Services
import Templates

/// Answers `calendar.get_events`, and gives the page a calendar's next events.
final class CalendarQuestions {
    private static let mostListed = 1000

    private let hub: Context

    init(hub: Context) {
        self.hub = hub
        let fields = (Targets.keys + ["start_date_time", "end_date_time", "duration"]).map { Field.any($0) }
        hub.commands.offer(slow: Action("calendar.get_events", "Gives the events of a span.", fields: fields)) {
            [self] command, finish in
            let reply = Reply(catching: { try answer(command) })
            if reply.error == nil { finish(reply) }
            return reply
        }
        hub.services.provide(
            WebRoute("GET", "/api/calendars/*", for: .anyLogin) { [self] request in
                let now = hub.now.date
                let next = try events(of: request.entity(in: hub), in: now..<now + CalendarEntity.reach.ahead).prefix(
                    20)
                return WebResponse(.ok(["events": .array(next.map { .object($0.members) })]))
            })
    }

    private func answer(_ command: Command) throws -> Reply {
        func time(_ key: String) throws -> Date? {
            guard let text = command[key].scalarText else { return nil }
            guard let date = Timestamp(text)?.date else {
                throw UsageError("\(key) is no time like 2026-03-02 18:00:00.")
            }
            return date
        }
        let now = hub.now.date
        let start = try time("start_date_time") ?? now
        guard (command["duration"] == .null) != (command["end_date_time"] == .null) else {
            throw UsageError("Give either duration or end_date_time.")
        }
        let end = try time("end_date_time") ?? start + Period.read(Value(command["duration"])).seconds
        guard start < end, start >= now - CalendarEntity.reach.back, end <= now + CalendarEntity.reach.ahead else {
            throw UsageError("The span must end after its start, and lie between a year ago and two years ahead.")
        }
        let targets = Targets(of: command.name, in: command.data, among: hub.entities)
        guard !targets.entities.isEmpty, targets.unknown.isEmpty else {
            throw UsageError("entity_id must name calendars.")
        }
        var answer: [String: JSON] = [:]
        for entity in targets.entities {
            let found = try events(of: entity, in: start..<end)
            guard found.count <= Self.mostListed else { throw UsageError("That is over \(Self.mostListed) events.") }
            answer["\(entity.id)"] = ["events": .array(found.map { .object($0.members) })]
        }
        return .ok(answer)
    }

    private func events(of entity: Entity, in span: Range<Date>) throws(Reply) -> [CalendarEvent] {
        guard let all = Calendars.shared(in: hub).events[entity.id] else {
            throw .refused("unavailable", "\(entity.id) is unavailable, or is no calendar.")
        }
        hub.clock.relyOnTimeOfDay()
        return all.filter { $0.start < span.upperBound && ($0.end > span.lowerBound || $0.start == span.lowerBound) }
    }
}
