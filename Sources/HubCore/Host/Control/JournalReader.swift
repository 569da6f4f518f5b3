import FoundationEssentials

/// Reads the journal for `hubd log`, a page at a time, so that a long one never holds up the loop.
struct JournalReader {
    private static let pageSize = 500

    let filters: [JournalFilter]
    private unowned let runtime: Hub

    private var database: Database { runtime.store.database }

    init(_ runtime: Hub) { (self.runtime, filters) = (runtime, runtime.extensions()) }

    /// Returns one page of entries, and in `next` where the following page starts.
    func page(_ arguments: Arguments, about entities: [EntityID]? = nil) throws -> Reply {
        let now = runtime.now.date
        let since = try arguments.value("--since", .time(now: now, lookingBack: true))
        let until = try arguments.value("--until", .time(now: now, lookingBack: true, endOfDay: true))
        let types = JSON.array(try arguments.list("--type", .name).map(JSON.string))
        let subjects = filters.compactMap { filter -> JSON? in
            arguments["--\(filter.name)"].flatMap {
                $0.isEmpty ? nil : ["\(EntityID($0) ?? EntityID(filter.domain, $0))", "$.\(filter.name)", .string($0)]
            }
        }
        func select(_ columns: String, after: Int, _ order: String, _ count: Int) throws(Failure) -> [[String]] {
            try database.query(
                """
                SELECT \(columns) FROM journal WHERE id > ?1 AND time >= ?2 AND time < ?3
                    AND (?4 = '[]' OR type IN (SELECT value FROM json_each(?4)))
                    AND (?5 = '' OR json_extract(body, '$.by') = ?5 COLLATE NOCASE)
                    AND NOT EXISTS (SELECT 1 FROM json_each(?6) WHERE json_extract(body, '$.entity') IS NOT value ->> 0
                        AND json_extract(body, value ->> 1) IS NOT value ->> 2)
                    AND (?8 = '' OR json_extract(body, '$.entity') IN (SELECT value FROM json_each(?8)))
                ORDER BY id \(order)
                """,
                "\(after)", "\(since?.timeIntervalSince1970 ?? 0)",
                "\((until ?? .distantFuture).timeIntervalSince1970)",
                types.text, arguments["--by"] ?? "", JSON.array(subjects).text, "\(count)",
                entities.map { JSON.array($0.map { "\($0)" }).text } ?? "")
        }

        var after = try arguments.value("after", .integer(0...Int.max))
        let last =
            try arguments.value("--last", .integer(0...1_000_000))
            ?? (since == nil && !arguments.has("--csv") ? 50 : nil)
        if after == nil, let last {
            after = try select("id", after: 0, "DESC LIMIT 1 OFFSET ?7", last).first.flatMap { Int($0[0]) }
        }
        let rows = try select("id, type, body", after: after ?? 0, "LIMIT ?7", Self.pageSize)
        let entries = try rows.map { row -> JSON in
            guard case .object(var members) = try JSON(parsing: Array(row[2].utf8)) else { return .null }
            members["type"] = .string(row[1])
            return .object(members)
        }
        let isComplete = rows.count < Self.pageSize
        let next =
            isComplete ? try database.query("SELECT coalesce(max(id), 0) FROM journal")[0][0] : rows[rows.count - 1][0]
        let known =
            entries.isEmpty && entities == nil && arguments.has("--type") && !arguments.has("after")
            ? try database.query("SELECT DISTINCT type FROM journal") : []
        return .ok([
            "types": .array(known.map { .string($0[0]) }), "entries": .array(entries), "next": .string(next),
            "complete": .bool(isComplete),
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
