import FoundationEssentials

/// Reads one page of the journal for `hubd log`. It looks at a few rows in each step, so that a search that finds
/// little never holds up the loop.
final class JournalReader {
    private static let pageSize = 500
    private static let rowsPerStep = 1000

    private let database: Database
    /// The values for the parameters of `select` that stay the same, from ?4 on.
    private let criteria: [String]
    private let offersTypes: Bool
    /// While the reader goes back for the start of the last entries: how many it has yet to pass, and where it stands.
    private var backwards: (entries: Int, upTo: Int)?
    private var after: Int
    private var rows: [[String]] = []

    init(_ arguments: Arguments, about entities: [EntityID]? = nil, in runtime: Hub) throws {
        database = runtime.store.database
        let now = runtime.now.date
        let since = try arguments.value("--since", .time(now: now, lookingBack: true))
        let until = try arguments.value("--until", .time(now: now, lookingBack: true, endOfDay: true))
        let types = JSON.array(try arguments.list("--type", .name).map(JSON.string))
        let subjects = (runtime.extensions() as [JournalFilter]).compactMap { filter -> JSON? in
            arguments["--\(filter.name)"].flatMap {
                $0.isEmpty ? nil : ["\(EntityID($0) ?? EntityID(filter.domain, $0))", "$.\(filter.name)", .string($0)]
            }
        }
        criteria = [
            "\(since?.timeIntervalSince1970 ?? 0)", "\((until ?? .distantFuture).timeIntervalSince1970)", types.text,
            arguments["--by"] ?? "", JSON.array(subjects).text,
            entities.map { JSON.array($0.map { "\($0)" }).text } ?? "",
        ]
        offersTypes = entities == nil && arguments.has("--type") && !arguments.has("after")
        let start = try arguments.value("after", .integer(0...Int.max))
        let last =
            try arguments.value("--last", .integer(0...1_000_000))
            ?? (since == nil && !arguments.has("--csv") ? 50 : nil)
        after = start ?? 0
        backwards = start == nil ? last.map { ($0, .max) } : nil
    }

    /// Hands the page to `finish`, once its steps have been taken between the hub's other work.
    func read(with longWork: LongWork, then finish: @escaping (Reply) -> Void) {
        longWork.repeating(about: "a search of the journal") { [self] in
            let page: Reply?
            do { page = try step() } catch { page = Reply(thrown: error) }
            page.map(finish)
            return page == nil
        }
    }

    /// Returns the page once it is whole, with in `next` where the following one starts.
    private func step() throws(Failure) -> Reply? {
        if let (entries, upTo) = backwards {
            let floor = try edge("id <= ? ORDER BY id DESC", upTo)
            let ids = try select("id", in: (floor ?? 0, upTo), "DESC", entries + 1).compactMap { Int($0[0]) }
            if ids.count > entries { after = ids[entries] }
            backwards = ids.count > entries ? nil : floor.map { (entries - ids.count, $0) }
            return nil
        }
        let ceiling = try edge("id > ? ORDER BY id", after)
        rows += try select("id, type, body", in: (after, ceiling ?? .max), "", Self.pageSize - rows.count)
        guard rows.count < Self.pageSize else { return try page(next: rows[rows.count - 1][0]) }
        guard let ceiling else {
            return try page(next: database.query("SELECT coalesce(max(id), 0) FROM journal")[0][0])
        }
        after = ceiling
        return nil
    }

    /// The id at which a step ends, or nil if the journal ends before that. Ids have gaps, where entries were trimmed.
    private func edge(_ clause: String, _ id: Int) throws(Failure) -> Int? {
        try database.query("SELECT id FROM journal WHERE \(clause) LIMIT 1 OFFSET \(Self.rowsPerStep)", "\(id)").first
            .flatMap { Int($0[0]) }
    }

    private func select(_ columns: String, in ids: (after: Int, upTo: Int), _ order: String, _ count: Int)
        throws(Failure) -> [[String]]
    {
        try database.query(
            """
            SELECT \(columns) FROM journal NOT INDEXED WHERE id > ?1 AND id <= ?2 AND time >= ?4 AND time < ?5
                AND (?6 = '[]' OR type IN (SELECT value FROM json_each(?6)))
                AND (?7 = '' OR json_extract(body, '$.by') = ?7 COLLATE NOCASE)
                AND NOT EXISTS (SELECT 1 FROM json_each(?8) WHERE json_extract(body, '$.entity') IS NOT value ->> 0
                    AND json_extract(body, value ->> 1) IS NOT value ->> 2)
                AND (?9 = '' OR json_extract(body, '$.entity') IN (SELECT value FROM json_each(?9)))
            ORDER BY id \(order) LIMIT ?3
            """, ["\(ids.after)", "\(ids.upTo)", "\(count)"] + criteria)
    }

    private func page(next: String) throws(Failure) -> Reply {
        let entries = try rows.map { row throws(Failure) -> JSON in
            guard case .object(var members) = try JSON(parsing: Array(row[2].utf8)) else { return .null }
            members["type"] = .string(row[1])
            return .object(members)
        }
        let known = entries.isEmpty && offersTypes ? try database.query("SELECT DISTINCT type FROM journal") : []
        return .ok([
            "types": .array(known.map { .string($0[0]) }), "entries": .array(entries), "next": .string(next),
            "complete": .bool(rows.count < Self.pageSize),
        ])
    }
}

extension Arguments {
    /// Returns the same query of the journal, for the page after `page`.
    func continuing(after page: JSON) -> Arguments {
        var arguments = self
        arguments.values["after"] = page["next"].string.map { [$0] }
        return arguments
    }
}
