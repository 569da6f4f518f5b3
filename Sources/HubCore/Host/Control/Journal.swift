import FoundationEssentials

/// Reads the journal for `hubd log`, a page at a time, so that a long one never holds up the loop.
struct Journal {
    private static let pageSize = 500

    let database: Database

    /// The entries, and in `next` where the following page starts.
    func page(_ arguments: Arguments, now: Date) throws -> Reply {
        let since = try arguments.value("--since", .time(now: now, lookingBack: true))
        let until = try arguments.value("--until", .time(now: now, lookingBack: true, endOfDay: true))
        let types = JSON.array(try arguments.list("--type", .name).map(JSON.string))
        func select(_ columns: String, after: Int, _ order: String, _ count: Int) throws(Failure) -> [[String]] {
            try database.query(
                """
                SELECT \(columns) FROM journal WHERE id > ?1 AND time >= ?2 AND time < ?3
                    AND (?4 = '[]' OR type IN (SELECT value FROM json_each(?4)))
                    AND (?5 = '' OR json_extract(body, '$.by') = ?5 COLLATE NOCASE)
                    AND (?6 = '' OR json_extract(body, '$.entity') = 'cover.' || ?6 OR json_extract(body, '$.door') = ?6)
                ORDER BY id \(order)
                """,
                "\(after)", "\(since?.timeIntervalSince1970 ?? 0)",
                "\((until ?? .distantFuture).timeIntervalSince1970)",
                types.text, arguments["--by"] ?? "", arguments["--door"] ?? "", "\(count)")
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
            entries.isEmpty && arguments.has("--type") && !arguments.has("after")
            ? try database.query("SELECT DISTINCT type FROM journal") : []
        return .ok([
            "types": .array(known.map { .string($0[0]) }), "entries": .array(entries), "next": .string(next),
            "complete": .bool(isComplete),
        ])
    }
}

extension Arguments {
    /// The same question to the journal, for the page after this one.
    package func continuing(after page: JSON) -> Arguments {
        var arguments = self
        arguments.values["after"] = page["next"].string.map { [$0] }
        return arguments
    }
}
