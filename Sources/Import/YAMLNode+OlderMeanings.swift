import HubCore

extension YAMLNode {
    /// Under these keys Home Assistant refuses what YAML 1.1 makes of a bare word or time, so the text is what was meant.
    private static let textKeys: Set = [
        "to", "from", "not_to", "not_from", "state", "at", "after", "before", "time", "initial", "options", "option",
        "modes",
        "hvac_mode", "alias", "name", "id",
    ]

    /// Spells out what YAML 1.1 makes of bare words, as Home Assistant reads them: `1:30` is 90, `010` is 8, and `on` is true.
    var withOlderMeanings: YAMLNode {
        guard reference == nil else { return self }
        switch content {
        case .scalar(let text): return isQuoted ? self : Self.meaning(of: text).map { with(.scalar($0)) } ?? self
        case .list(let items): return with(.list(items.map(\.withOlderMeanings)))
        case .map(let entries):
            let isText = { (entry: Entry) in
                Self.textKeys.contains(entry.key) && entry.value.entries.isEmpty && self["attribute"] == nil
            }
            return making(
                members: entries.map {
                    ($0.key, $0.printedFlag ?? (isText($0) ? $0.value : $0.value.withOlderMeanings))
                })
        case .empty, .broken: return self
        }
    }

    private static func meaning(of text: String) -> String? {
        for (words, flag) in [(["yes", "on"], "True"), (["no", "off"], "False")] where text.utf8.count <= 3 {
            if words.contains(where: {
                [$0, $0.uppercased(), $0.prefix(1).uppercased() + $0.dropFirst()].contains(text)
            }) {
                return flag
            }
        }
        guard text.first?.isNumber == true, text.allSatisfy({ $0.isHexDigit || "x_:".contains($0) }) else { return nil }
        let digits = text.filter { $0 != "_" }
        let parts = digits.split(separator: ":", omittingEmptySubsequences: false).compactMap { Int($0) }
        if digits.contains(":") {
            return digits.first != "0" && digits.count(where: { $0 == ":" }) == 1 && parts.count == 2
                && parts[0] < 1_000_000 && parts[1] < 60
                ? "\(parts[0] * 60 + parts[1])" : nil
        }
        let number =
            digits.hasPrefix("0x")
            ? Int(digits.dropFirst(2), radix: 16) : Int(digits, radix: digits.first == "0" ? 8 : 10)
        return number.map(String.init)
    }
}

extension YAMLNode.Entry {
    /// Home Assistant sends a bare `true` in a payload as Python prints it.
    fileprivate var printedFlag: YAMLNode? {
        guard key.hasPrefix("payload") || key.hasPrefix("state_"), !value.isQuoted, value.reference == nil else {
            return nil
        }
        return value.text.flatMap { ["true": "True", "false": "False"][$0.lowercased()] }.map {
            value.with(.scalar($0))
        }
    }
}
