import FoundationEssentials
import HubCore
import Services

/// Tries a draft on the last week: gathers the house and its history, and has them played in a rehearsal.
///
/// Only playing shows which entities a template reads. So the draft is played again for as long as it reads new ones.
final class LastWeek {
    private static let week: TimeInterval = 7 * 86400
    private static let mostRounds = 4
    private static let mostEntities = 200
    private static let mostChanges = 200_000

    private let draft: String
    private let hub: Context
    private let finish: (Reply) -> Void
    private let end: Date
    private var cast: [JSON] = []
    private var histories: [String: [RecordedStates.Change]] = [:]
    private var changes = 0
    /// The entities that the draft has looked at in any round.
    private var read: Set<String> = []
    /// Why there is no history of an entity that the draft reads, by its id.
    private var lacks: [String: String] = [:]

    init(draft: String, hub: Context, finish: @escaping (Reply) -> Void) {
        self.draft = draft
        self.hub = hub
        self.finish = finish
        end = hub.now.date
    }

    /// The week begins no sooner than the history of any of its entities does.
    private var start: Date {
        histories.filter { read.contains($0.key) }.values.compactMap { $0.first { $0.state != nil }?.time }.min()
            ?? end - Self.week
    }

    func begin() {
        hub.longWork.forEach(of: hub.entities.all, about: "the entities for a rehearsal") { [self] entity in
            cast.append(Understudy.part(of: entity))
        } then: { [self] in
            play(round: 1)
        }
    }

    private func play(round: Int) {
        let house = Understudy.surroundings(of: draft, in: hub).merging(["entities": .array(cast)]) { $1 }
        let span = start..<max(start, end)
        hub.longWork.compute { [histories] in
            let series = histories.mapValues { changes in
                JSON.array(changes.map { [.number($0.time.timeIntervalSince1970), JSON($0.state)] })
            }
            return JSON.object(house.merging(["history": .object(series)]) { $1 })
        } then: { [self] input in
            hub.edits.rehearse(draft, under: Automations.key, given: input, during: span) { [self] reply in
                guard reply.error == nil else { return finish(reply) }
                read.formUnion(reply.details["read"]?.array?.compactMap(\.string) ?? [])
                let named = reply.details["named"]?.array?.compactMap(\.string) ?? []
                func isNew(_ id: String) -> Bool { histories[id] == nil && lacks[id] == nil }
                // A condition is read only once those before it hold, so what the draft names is fetched at once.
                if round < Self.mostRounds, read.contains(where: isNew) {
                    return fetch((read.sorted() + named.filter { !read.contains($0) }).filter(isNew)[...]) {
                        self.play(round: round + 1)
                    }
                }
                for id in read.filter(isNew) { lacks[id] = "the draft reads too many entities" }
                lacks = lacks.filter { read.contains($0.key) }
                histories = histories.filter { read.contains($0.key) }
                finish(completed(reply))
            }
        }
    }

    private func fetch(_ ids: ArraySlice<String>, then goOn: @escaping () -> Void) {
        guard let name = ids.first else { return goOn() }
        guard let history = hub.services.all(RecordedStates.self).first, let id = EntityID(name),
            histories.count < Self.mostEntities
        else {
            let reason = histories.isEmpty ? "the hub keeps no history" : "the draft reads too many entities"
            for id in ids { lacks[id] = reason }
            return goOn()
        }
        history.read(id, end - Self.week, nil) { [self] result in
            switch result {
            case .success(let found) where changes + found.count > Self.mostChanges:
                lacks[name] = "there are too many changes"
            case .success(let found) where found.contains { $0.state != nil }:
                histories[name] = found
                changes += found.count
            case .failure(let refusal) where refusal.error == "too_large": lacks[name] = "there are too many changes"
            case .failure(let refusal) where ["busy", "failed"].contains(refusal.error): return finish(refusal)
            case .success, .failure: lacks[name] = "nothing was recorded"
            }
            fetch(ids.dropFirst(), then: goOn)
        }
    }

    private func completed(_ reply: Reply) -> Reply {
        func names(_ ids: [String]) -> String {
            ids.map { id in EntityID(id).flatMap { hub.entities[$0]?.label } ?? id }.sorted().joined(separator: ", ")
                .abridged(to: 300)
        }
        var limits = reply.details["limits"]?.array?.compactMap(\.string) ?? []
        if start > end - Self.week + 3600 {
            limits.append("The history begins only at \(LocalTime.text(start, format: "%a %R")).")
        }
        for (reason, ids) in Dictionary(grouping: lacks.keys, by: { lacks[$0] ?? "" }).sorted(by: \.key) {
            limits.append("The state of \(names(ids)) counts as unknown, since \(reason).")
        }
        let patchy = histories.filter {
            $0.value.contains { $0.state == nil && $0.time > start }
                || $0.value.first { $0.state != nil }?.time ?? end > start + 3600
        }
        if !patchy.isEmpty {
            limits.append("The history of \(names(Array(patchy.keys))) has gaps, in which nothing was seen.")
        }
        var details = reply.details.filter { !["read", "named"].contains($0.key) }
        details["limits"] = .array(limits.map(JSON.string))
        details["since"] = .string(start.rfc3339)
        return .ok(details)
    }
}
