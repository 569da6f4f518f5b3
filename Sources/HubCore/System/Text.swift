extension StringProtocol {
    package var trimmed: String {
        guard let first = firstIndex(where: { !$0.isWhitespace }), let last = lastIndex(where: { !$0.isWhitespace })
        else { return "" }
        return String(self[first...last])
    }

    /// With control characters replaced, so that outside text cannot forge a log line or steer a terminal.
    package var printable: String {
        if utf8.allSatisfy({ (32..<127).contains($0) }) { return String(self) }
        return String(
            String.UnicodeScalarView(unicodeScalars.map { $0.properties.generalCategory == .control ? "?" : $0 }))
    }

    package func abridged(to length: Int) -> String { count > length ? "\(prefix(length))..." : String(self) }

    /// The candidate that the fewest typing slips would turn into this word, if any is near enough to be meant.
    package func nearest(of candidates: some Sequence<String>) -> String? {
        let typed = Array(lowercased().utf8.prefix(100))
        let scored = candidates.map { (word: $0, slips: editDistance(typed, Array($0.utf8))) }
        let best = scored.min { ($0.slips, $0.word) < ($1.slips, $1.word) }
        return best.flatMap { $0.slips <= Swift.max(2, $0.word.utf8.count / 3) ? $0.word : nil }
    }
}

private func editDistance(_ a: [UInt8], _ b: [UInt8]) -> Int {
    var row = Array(0...b.count)
    for (i, letter) in a.enumerated() {
        var next = [i + 1]
        for j in b.indices { next.append(min(next[j] + 1, row[j + 1] + 1, row[j] + (letter == b[j] ? 0 : 1))) }
        row = next
    }
    return row[b.count]
}

// Topics are bytes. As characters, a combining mark would swallow the slash before it.
extension String {
    package var topicLevels: [String] {
        utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map { String(Substring($0)) }
    }

    func begins(with prefix: String) -> Bool { utf8.starts(with: prefix.utf8) }
    func ends(with suffix: String) -> Bool { utf8.reversed().starts(with: suffix.utf8.reversed()) }
}

extension Sequence {
    @inlinable
    package func sorted(by key: (Element) -> some Comparable) -> [Element] { sorted { key($0) < key($1) } }
}

extension Sequence<UInt8> {
    /// FNV-1a, which unlike `hashValue` is the same in each run.
    package var stableHash: UInt64 { reduce(into: .emptyHash) { $0.mix($1) } }
}

extension UInt64 {
    static let emptyHash: UInt64 = 0xCBF2_9CE4_8422_2325

    mutating func mix(_ byte: UInt8) { self = (self ^ UInt64(byte)) &* 0x100_0000_01B3 }
}

/// Lines with their columns aligned.
package func table(_ rows: [[String]]) -> String {
    let widths = (rows.first ?? []).indices.map { column in rows.map { $0[column].count }.max() ?? 0 }
    return rows.map { row in
        let padded = zip(row, widths).map { $0.printable + String(repeating: " ", count: $1 - $0.count + 2) }.joined()
        return String(padded.reversed().drop { $0 == " " }.reversed())
    }.joined(separator: "\n")
}
