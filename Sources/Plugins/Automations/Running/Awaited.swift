import HubCore

/// The entities that automations name, and that no gateway has announced.
enum Awaited {
    private static let mostRows = 20
    /// Finding a like name goes through all entities, so only the first rows get one.
    private static let mostGuesses = 3

    static func rows(for routines: [Routine], among entities: Entities) -> [KeyValuePairs<String, JSON>] {
        let waiting = routines.compactMap { routine in routine.awaited.map { (name: routine.name, id: $0) } }
        let rows = waiting.prefix(mostRows).enumerated().map { index, row -> KeyValuePairs<String, JSON> in
            let guess =
                index < mostGuesses
                ? row.id.nearest(of: entities.all.lazy.filter { $0.id.domain == row.id.domain }.map(\.id.description))
                : nil
            return ["name": .string(row.name), "waits_for": "\(row.id)", "did_you_mean": JSON(guess)]
        }
        return rows
            + (waiting.count > mostRows
                ? [["name": "and \(waiting.count - mostRows) more", "waits_for": .null, "did_you_mean": .null]] : [])
    }
}
