import HubCore

extension Library {
    static let textFilters: [String: Function] = [
        "string": Function("value") { .string($0.value.text) },
        "lower": Function("value") { .string($0.value.text.lowercased()) },
        "upper": Function("value") { .string($0.value.text.uppercased()) },
        "capitalize": Function("value") { .string(capitalized($0.value.text) { _ in false }) },
        "title": Function("value") { .string(capitalized($0.value.text) { $0.isWhitespace || "-({[<".contains($0) }) },
        "trim": Function("value chars") { .string(stripped($0.value.text, $0)) },
        "replace": Function("value old new count") { try replaced($0.value.text, $0) },
        "truncate": Function("value length killwords end leeway") { call in
            let text = call.value.text.unicodeScalars
            let end = call["end"]?.text ?? "..."
            let length = try call.int("length") ?? 255
            guard length >= end.unicodeScalars.count else { throw Failure("truncate has too short a length") }
            guard try text.count - length > call.int("leeway") ?? 5 else { return call.value }
            let kept = text.prefix(length - end.unicodeScalars.count)
            return .string(
                String(kept[..<((call.flag("killwords") ? nil : kept.lastIndex(of: " ")) ?? kept.endIndex)]) + end)
        },
        "format": Function("value *") { call in
            let values = call.named.isEmpty ? Array(call.positional.dropFirst()) : [Value(members: call.named)]
            return .string(try percentFormatted(call.value.text, values))
        },
        "to_json": Function("value sort_keys") { .string($0.value.jsonText(sortingKeys: $0.flag("sort_keys"))) },
        "tojson": Function("value") { call in
            let text = call.value.jsonText(sortingKeys: true, gap: " ").utf16.map { unit in
                let isSafe = unit < 128 && !"<>&'".utf16.contains(unit)
                return isSafe ? String(decoding: [unit], as: UTF16.self) : printed("\\u%04x", UInt32(unit))
            }
            return .string(text.joined())
        },
        "from_json": Function("value default") {
            try $0.orDefault($0.value.string.flatMap({ Value(json: Array($0.utf8)) }), "is no JSON")
        },
    ]

    static let methods = timeMethods.merging(textMethods) { $1 }.merging(dictionaryMethods) { $1 }

    private static let textMethods: [String: Function] = [
        "lower": Function("self") { .string(try $0.string("self").lowercased()) },
        "upper": Function("self") { .string(try $0.string("self").uppercased()) },
        "capitalize": Function("self") { .string(capitalized(try $0.string("self")) { _ in false }) },
        "title": Function("self") { .string(capitalized(try $0.string("self")) { !$0.isCased }) },
        "strip": Function("self chars") { .string(stripped(try $0.string("self"), $0)) },
        "lstrip": Function("self chars") { .string(stripped(try $0.string("self"), $0, end: false)) },
        "rstrip": Function("self chars") { .string(stripped(try $0.string("self"), $0, start: false)) },
        "startswith": Function("self part") { try hasAffix($0) { $0.utf8.starts(with: $1.utf8) } },
        "endswith": Function("self part") { try hasAffix($0) { $0.utf8.reversed().starts(with: $1.utf8.reversed()) } },
        "isdigit": Function("self") { .bool(try $0.value.isTrue && $0.string("self").utf8.allSatisfy(\.isDigit)) },
        "format": Function("self *") { .string(try braceFormatted($0)) },
        "split": Function("self sep maxsplit") { call in
            let text = try call.string("self")
            let most = try call.int("maxsplit").flatMap { $0 < 0 ? nil : $0 } ?? .max
            guard let separator = call["sep"]?.string else {
                let words = text.split(maxSplits: most, whereSeparator: \.isWhitespace)
                return .list(words.map { .string(String($0.drop(while: \.isWhitespace))) })
            }
            guard !separator.isEmpty else { throw Failure("split has an empty separator") }
            return .list(text.pieces(between: separator, most: most).map(Value.string))
        },
        "join": Function("self items") { call in
            let parts = try call.rendering.items(of: call.required("items"))
            if let other = parts.first(where: { $0.string == nil }) { throw other.misfit("is no text") }
            return .string(try joined(parts.map(\.text), by: call.string("self")))
        },
        "replace": Function("self old new count year month day hour minute second microsecond") { call in
            guard case .time(let time) = call.value else { return try replaced(call.string("self"), call) }
            return .time(try time.replacing(Dictionary(call.named.map { ($0.key, try call.int($0.key) ?? -1) }) { $1 }))
        },
    ]

    private static let dictionaryMethods: [String: Function] = [
        // Zigbee2MQTT writes `dict.from_keys(pairs)`, which in Jinja comes to the same as `dict(pairs)`.
        "from_keys": Function("value pairs") { Value(pairs: try pairs(in: $0.required("pairs"), $0)) },
        "keys": Function("self") { .list(try $0.pairs().map(\.key)) },
        "values": Function("self") { .list(try $0.pairs().map(\.value)) },
        "items": Function("self") { .list(try $0.pairs().map { .tuple([$0.key, $0.value]) }) },
        "get": Function("self key default") { call in
            try call.pairs().first { try $0.key.equals(call.required("key")) }?.value ?? call["default"] ?? .null
        },
    ]

    /// Joins the parts. It checks the size first, since a long separator multiplies it.
    static func joined(_ parts: [String], by separator: String) throws -> String {
        guard (parts.count - 1) * separator.utf8.count <= TemplateLimit.textBytes else { throw TemplateLimit.tooLong }
        return parts.joined(separator: separator)
    }

    private static func capitalized(_ text: String, after isBreak: (Character) -> Bool) -> String {
        zip([true] + text.map(isBreak), text).map { $0 ? $1.uppercased() : $1.lowercased() }.joined()
    }

    private static func stripped(_ text: String, _ call: Call, start: Bool = true, end: Bool = true) -> String {
        let unwanted = call["chars"]?.string.map { Set($0.unicodeScalars) }
        func isUnwanted(_ scalar: Unicode.Scalar) -> Bool {
            unwanted?.contains(scalar) ?? scalar.properties.isWhitespace
        }
        var rest = text.unicodeScalars.drop { start && isUnwanted($0) }
        while end, rest.last.map(isUnwanted) == true { rest.removeLast() }
        return String(rest)
    }

    private static func replaced(_ text: String, _ call: Call) throws -> Value {
        let old = try call.required("old").text
        let most = try call.int("count").flatMap { $0 < 0 ? nil : $0 } ?? .max
        let parts =
            old.isEmpty ? [""] + text.unicodeScalars.map(String.init) + [""] : text.pieces(between: old, most: most)
        return .string(try joined(parts, by: call.required("new").text))
    }

    private static func hasAffix(_ call: Call, _ fits: (String, String) -> Bool) throws -> Value {
        let text = try call.string("self")
        let part = try call.required("part")
        return .bool((part.list ?? [part]).contains { fits(text, $0.text) })
    }
}

extension Call {
    fileprivate func pairs() throws -> [Value.Pair] {
        guard let pairs = value.pairs else { throw value.misfit("is no dictionary") }
        return pairs
    }
}
