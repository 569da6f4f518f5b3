import HubCore

extension YAMLNode {
    func visit(_ look: (YAMLNode) -> Void) {
        look(self)
        if case .list(let items) = content { for item in items { item.visit(look) } }
        for entry in entries { entry.value.visit(look) }
    }

    func value(_ key: String) -> YAMLNode? { self[key]?.value }

    /// Returns the map with these keys set, or left as they are where the value is nil.
    func setting(_ members: [(String, YAMLNode?)]) -> YAMLNode {
        let given = members.filter { $0.1 != nil }
        return given.isEmpty ? self : making(members: entries.map { ($0.key, $0.value) } + given)
    }

    /// Returns the map with some keys renamed, or left out where their new name is nil.
    func renaming(_ names: [String: String?], adding more: [(String, YAMLNode?)] = []) -> YAMLNode {
        making(
            members: more + entries.compactMap { entry in (names[entry.key] ?? entry.key).map { ($0, entry.value) } })
    }
}

extension String {
    /// Offers `change` each word, and each two that a dot joins, as in `states.light.hall.state`.
    func replacingIDs(_ change: (String) -> String?) -> String {
        func isInWord(_ byte: UInt8) -> Bool { (97...122).contains(byte) || (48...57).contains(byte) || byte == 95 }
        var rest = Array(utf8)[...]
        var result = [UInt8]()
        while !rest.isEmpty {
            let word = rest.prefix(while: isInWord)
            let after = rest.dropFirst(word.count)
            let pair = rest.prefix(
                word.count
                    + (after.first == UInt8(ascii: ".") ? 1 + after.dropFirst().prefix(while: isInWord).count : 0))
            let found =
                word.isEmpty
                ? nil
                : [pair, word].compactMap { part in
                    change(String(decoding: part, as: UTF8.self)).map { (part.count, $0) }
                }.first
            let length = found?.0 ?? Swift.max(word.count, 1)
            result += found.map { Array($0.1.utf8) } ?? Array(rest.prefix(length))
            rest = rest.dropFirst(length)
        }
        return String(decoding: result, as: UTF8.self)
    }
}
