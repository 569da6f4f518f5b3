import FoundationEssentials

/// Rows with the same columns, for people as a table and for programs as JSON.
public struct Listing: Sendable {
    private let rows: [KeyValuePairs<String, JSON>]

    /// All rows must have the same keys, in the same order.
    public init(_ rows: [KeyValuePairs<String, JSON>]) { self.rows = rows }

    /// The rows as a list of JSON objects.
    public var json: JSON { .array(rows.map { .object(Dictionary($0.map { ($0, $1) }) { $1 }) }) }

    /// The rows as a table. `title` replaces the heading of the first column.
    public func text(title: String? = nil, ifEmpty: String = "") -> String {
        guard var headings = rows.first?.map(\.key) else { return ifEmpty }
        headings[0] = title ?? headings[0]
        return Listing.aligned(
            [headings.map { $0.uppercased().replacing("_", with: " ") }] + rows.map { $0.map { Self.cell($1) } })
    }

    private static func cell(_ value: JSON) -> String {
        switch value {
        case .null, .array([]): "-"
        case .bool(let flag): flag ? "yes" : "no"
        case .array(let items): items.map(cell).joined(separator: ", ")
        case .string(let text): Date(rfc3339: text).map { LocalTime.text($0) } ?? text
        case .number, .digits, .object: value.text
        }
    }
}

extension Listing {
    /// Lines with their columns aligned, and no headings.
    public static func aligned(_ rows: [[String]]) -> String {
        let widths = (rows.first ?? []).indices.map { column in rows.map { $0[column].count }.max() ?? 0 }
        return rows.map { row in
            let padded = zip(row, widths).map { $0.printable + String(repeating: " ", count: $1 - $0.count + 2) }
                .joined()
            let last = padded.utf8.lastIndex { $0 != UInt8(ascii: " ") }
            return last.map { String(Substring(padded.utf8[...$0])) } ?? ""
        }.joined(separator: "\n")
    }
}
