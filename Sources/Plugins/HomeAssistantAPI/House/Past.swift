import FoundationEssentials
import HubCore
import Services

/// One question to the history or the logbook.
final class Past {
    /// One entity's states in the span, without repeats.
    struct Course: Sendable {
        let id: String
        /// The history keeps no attributes, so these are the present ones that describe the entity.
        let attributes: JSON
        let changes: [(time: Date, state: String)]
    }

    private static let mostRows = 200_000
    private static let lastingAttributes = ["friendly_name", "unit_of_measurement", "device_class", "state_class"]

    private let house: House
    private let rights: Rights
    private let since, until: Date
    private let finish: (Result<[UInt8], Reply>) -> Void
    private var rows = 0
    private var courses: [Course] = []

    private var hub: Context { house.hub }

    init(since: Date, until: Date, rights: Rights, house: House, finish: @escaping (Result<[UInt8], Reply>) -> Void) {
        self.house = house
        self.rights = rights
        self.since = since
        self.until = min(until, house.hub.now.date)
        self.finish = finish
    }

    /// Answers with what `form` makes of the entities' courses, which it does on a thread.
    func history(of ids: [String], withStart: Bool, form: @escaping @Sendable ([Course]) -> JSON) throws(Reply) {
        guard !hub.services.all(RecordedStates.self).isEmpty else {
            throw .refused("not_found", "The hub keeps no history. Add `history: {}` to its configuration.")
        }
        read(try visible(ids)[...], withStart: withStart) { [self] courses in
            hub.longWork.compute({ form(courses).bytes }) { [self] in finish(.success($0)) }
        }
    }

    /// Answers with the journal, and with the changes of the entities that are no measurements.
    func logbook(of ids: [String]) throws(Reply) {
        let named = ids.isEmpty ? hub.entities.all.filter(rights.maySee).map(\.id) : try visible(ids)
        let discrete = named.filter { id in
            hub.entities[id].map { $0.unit == nil && $0.attributes["state_class"] == nil } != false
                && id.domain.word != "counter"
        }
        read(discrete[...], withStart: false) { [self] courses in
            readJournal(about: ids.isEmpty && rights.hasWholeHouse ? nil : named) { [self] entries in
                hub.longWork.compute({ Self.logbook(of: courses, entries).bytes }) { [self] in finish(.success($0)) }
            }
        }
    }

    private static func logbook(of courses: [Course], _ entries: [JSON]) -> JSON {
        let changes = courses.flatMap { course in
            course.changes.map { time, state -> JSON in
                [
                    "when": time.stamp, "state": .string(state), "entity_id": .string(course.id),
                    "name": course.attributes["friendly_name"],
                ]
            }
        }
        return .array(
            (changes + entries).map { (when: $0["when"].string ?? "", entry: $0) }.sorted(by: \.when).map(\.entry))
    }

    private func visible(_ names: [String]) throws(Reply) -> [EntityID] {
        let ids = names.compactMap { EntityID($0.lowercased()) }.filter(\.isWellFormed)
        guard ids.count == names.count else { throw .refused("malformed", "Invalid filter_entity_id") }
        var seen: Set<EntityID> = []
        return ids.filter { rights.maySee(hub.entities[$0]) && seen.insert($0).inserted }
    }

    private func read(
        _ ids: ArraySlice<EntityID>, withStart: Bool, then use: @escaping ([Course]) -> Void
    ) {
        guard let id = ids.first, since <= until, let history = hub.services.all(RecordedStates.self).first else {
            return use(courses)
        }
        history.read(id, since, until) { [self] result in
            if case .failure(let refusal) = result, refusal.error == "busy" {
                return hub.timer().start(after: .milliseconds(100)) { [self] in
                    read(ids, withStart: withStart, then: use)
                }
            }
            if case .failure(let refusal) = result, !["not_found", "no_such_entity"].contains(refusal.error) {
                return finish(.failure(refusal))
            }
            let course = course(of: id, (try? result.get()) ?? [], withStart: withStart)
            guard admit(course.changes.count) else { return }
            if !course.changes.isEmpty { courses.append(course) }
            // A refusal comes at once, so going on from here would make the stack as deep as the list is long.
            hub.timer().start(after: .zero) { [self] in
                read(
                    ids.dropFirst(), withStart: withStart, then: use)
            }
        }
    }

    private func course(of id: EntityID, _ recorded: [RecordedStates.Change], withStart: Bool) -> Course {
        var changes: [(time: Date, state: String)] = []
        for (time, state) in recorded.drop(while: { $0.state == nil })
        where changes.last?.state != state ?? "unavailable" {
            changes.append((max(time, since), state ?? "unavailable"))
        }
        let attributes = hub.entities[id].map { house.states[$0].attributes } ?? [:]
        return Course(
            id: "\(id)", attributes: .object(attributes.filter { Self.lastingAttributes.contains($0.key) }),
            changes: withStart ? changes : changes.filter { $0.time > since + 0.001 })
    }

    private func readJournal(
        about ids: [EntityID]?, after place: String? = nil, found: [JSON] = [], then use: @escaping ([JSON]) -> Void
    ) {
        guard since <= until else { return use([]) }
        let query = ["since": since.rfc3339, "until": until.rfc3339, "after": place].compactMapValues(\.self)
        hub.journal.page(matching: query, about: ids) { [self] page in
            guard let entries = page.details["entries"]?.array else { return finish(.failure(page)) }
            guard admit(entries.count) else { return }
            let all = found + entries.map(line)
            guard page.details["complete"] != true else { return use(all) }
            hub.timer().start(after: .zero) { [self] in
                readJournal(about: ids, after: page.details["next"]?.string, found: all, then: use)
            }
        }
    }

    private func line(for entry: JSON) -> JSON {
        let id = entry["entity"].string.flatMap(EntityID.init)
        return [
            "when": entry["time"].string.flatMap(Date.init(rfc3339:))?.stamp ?? .null, "message": entry["reason"],
            "name": .string(id.flatMap { hub.entities[$0]?.label } ?? "hubd"), "entity_id": entry["entity"],
            "domain": .string(id?.domain.word ?? "homeassistant"),
        ]
    }

    /// Counts rows, and refuses the question once there are too many.
    private func admit(_ count: Int) -> Bool {
        rows += count
        if rows > Self.mostRows {
            finish(.failure(.refused("too_large", "That is over \(Self.mostRows) rows. Ask for a shorter time.")))
        }
        return rows <= Self.mostRows
    }
}
