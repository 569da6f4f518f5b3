import FoundationEssentials

/// The commands that a running hub answers, as its plugins have registered them.
struct Controls {
    private var handlers: [String: [(name: String?, run: (Arguments) throws -> Reply)]] = [:]
    var statusRows: [(section: String, row: () -> KeyValuePairs<String, JSON>)] = []

    var problems: () -> [String] = { [] }

    mutating func add(_ command: String, name: String?, _ handler: @escaping (Arguments) throws -> Reply) {
        handlers[command, default: []].append((name, handler))
    }

    func answer(_ arguments: Arguments) -> Reply {
        if arguments.command == "status" { return status }
        do { return try handler(for: arguments)(arguments) } catch {
            return error as? Reply ?? .refused(error is UsageError ? "malformed" : "failed", "\(error)")
        }
    }

    private func handler(for arguments: Arguments) throws -> (Arguments) throws -> Reply {
        guard let candidates = handlers[arguments.command] else {
            throw Failure("Nothing in this hub's configuration answers `\(arguments.command)`.")
        }
        if candidates.count == 1, candidates[0].name == nil || arguments.operands.isEmpty { return candidates[0].run }
        guard let chosen = candidates.first(where: { $0.name == arguments.operands.first }) else {
            throw UsageError("Name one of these: \(candidates.compactMap(\.name).joined(separator: ", ")).")
        }
        return chosen.run
    }

    private var status: Reply {
        let rows = Dictionary(grouping: statusRows, by: \.section).mapValues { $0.map { $0.row() } }
        var seen: Set<String> = []
        let listings = statusRows.map(\.section).filter { seen.insert($0).inserted }.map {
            ($0, Listing(rows[$0] ?? []))
        }
        return .ok(
            Dictionary(
                uniqueKeysWithValues: listings.map { ($0, $1.json) } + [
                    ("problems", .array(problems().map(JSON.string)))
                ]),
            display: (listings.map { $1.text(title: $0) } + problems().map(\.printable)).joined(separator: "\n\n"))
    }
}

/// Lets a handler refuse from deep inside.
extension Reply: Error {}

/// Rows with the same columns, for people as a table and for programs as JSON.
package struct Listing {
    private let rows: [KeyValuePairs<String, JSON>]

    package init(_ rows: [KeyValuePairs<String, JSON>]) { self.rows = rows }

    package var json: JSON { .array(rows.map { .object(Dictionary($0.map { ($0, $1) }) { $1 }) }) }

    /// `title` replaces the heading of the first column.
    package func text(title: String? = nil, ifEmpty: String = "") -> String {
        guard var headings = rows.first?.map(\.key) else { return ifEmpty }
        headings[0] = title ?? headings[0]
        return table(
            [headings.map { $0.uppercased().replacing("_", with: " ") }] + rows.map { $0.map { Self.cell($1) } })
    }

    private static func cell(_ value: JSON) -> String {
        switch value {
        case .null, .array([]): "-"
        case .bool(let flag): flag ? "yes" : "no"
        case .array(let items): items.map(cell).joined(separator: ", ")
        case .string(let text): Date(rfc3339: text).map { LocalTime.text($0) } ?? text
        case .number, .object: value.text
        }
    }
}
