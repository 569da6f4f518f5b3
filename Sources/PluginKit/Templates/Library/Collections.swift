import HubCore

extension Library {
    /// Home Assistant's additions, and Jinja's rarer filters. A set is a list without repeats.
    static let collections: [String: Function] = [
        "set": Function("value") { .list(distinct(try $0.items())) },
        "tuple": Function("value") { .tuple(try $0.items()) },
        "union": Function("value other") {
            .list(distinct(try $0.items() + $0.rendering.items(of: $0.required("other"))))
        },
        "intersect": comparing(keepingShared: true), "difference": comparing(keepingShared: false),
        "flatten": Function("value levels") { .list(flattened(try $0.items(), levels: try $0.int("levels") ?? .max)) },
        "combine": Function("*") { call in
            let isDeep = call.named.contains { $0.key == "recursive" && $0.value.isTrue }
            return try call.positional.reduce([:]) { try combined($0, $1, isDeep: isDeep) }
        },
        "items": Function("value") { .list(($0.value.pairs ?? []).map { .tuple([$0.key, $0.value]) }) },
        "dictsort": Function("value case_sensitive by reverse") { call in
            guard let pairs = call.value.pairs else { throw call.value.misfit("is no dictionary") }
            let keyed = pairs.map { pair in
                let key = call["by"] == "value" ? pair.value : pair.key
                return (
                    item: Value.tuple([pair.key, pair.value]),
                    key: call.flag("case_sensitive") ? key : key.string.map { .string($0.lowercased()) } ?? key
                )
            }
            try call.rendering.spend(8 * keyed.count)
            return .list(
                try keyed.sorted {
                    try call.flag("reverse") ? $1.key.isLess(than: $0.key) : $0.key.isLess(than: $1.key)
                }.map(\.item))
        },
        "batch": Function("value linecount") { call in
            let items = try call.items()
            let size = min(max(try call.int("linecount") ?? 1, 1), TemplateLimit.steps)
            return .list(stride(from: 0, to: items.count, by: size).map { .list(Array(items[$0...].prefix(size))) })
        },
        "attr": Function("value name") { try $0.rendering.member($0.required("name"), of: $0.value) },
    ]

    static let searchMethods: [String: Function] = [
        "index": Function("self item") { call in
            guard let place = try call.places().first else { throw try call.required("item").misfit("is not in it") }
            return .int(place)
        },
        "find": Function("self item") { .int(try $0.places().first ?? -1) },
        "count": Function("self item") { .int(try $0.places().count) },
        "rsplit": Function("self sep maxsplit") { call in
            let separator = call["sep"]?.string
            let most = try call.int("maxsplit") ?? -1
            let parts =
                try separator.map { try call.string("self").pieces(between: $0) }
                ?? call.string("self").split(whereSeparator: \.isWhitespace).map(String.init)
            guard (0..<max(parts.count - 1, 0)).contains(most) else { return .list(parts.map(Value.string)) }
            return .list(
                ([parts.dropLast(most).joined(separator: separator ?? " ")] + parts.suffix(most)).map(Value.string))
        },
        "splitlines": Function("self") { call in
            let lines = try call.string("self").split(omittingEmptySubsequences: false, whereSeparator: \.isNewline)
            return .list(lines.dropLast(lines.last?.isEmpty == true ? 1 : 0).map { .string(String($0)) })
        },
        "as_dict": Function("self") { call in
            // An event is a dictionary already.
            if call.value["event_type"] != nil, call.value.pairs != nil { return call.value }
            guard case .state(let entity) = call.value else { throw call.value.misfit("is no state") }
            let times = [("last_changed", entity.changed), ("last_updated", entity.updated)].map {
                ($0, Value.string(Timestamp(utc: $1).text(separator: "T")))
            }
            return Value(
                members: [
                    ("entity_id", .string(entity.id)), ("state", .string(entity.state)),
                    ("attributes", entity.attributes),
                ] + times)
        },
    ]

    private static func distinct(_ items: [Value]) -> [Value] {
        var seen: Set<String> = []
        return items.filter { seen.insert($0.identity).inserted }
    }

    private static func comparing(keepingShared: Bool) -> Function {
        Function("value other") { call in
            let others = Set(try call.rendering.items(of: call.required("other")).map(\.identity))
            return .list(distinct(try call.items()).filter { others.contains($0.identity) == keepingShared })
        }
    }

    private static func flattened(_ items: [Value], levels: Int) -> [Value] {
        items.flatMap { item in item.list.flatMap { levels > 0 ? flattened($0, levels: levels - 1) : nil } ?? [item] }
    }

    private static func combined(_ first: Value, _ second: Value, isDeep: Bool) throws -> Value {
        guard let old = first.pairs, let new = second.pairs else { throw second.misfit("is no dictionary") }
        let inner =
            isDeep ? Dictionary(old.filter { $0.value.pairs != nil }.map { ($0.key.identity, $0.value) }) { $1 } : [:]
        return Value(
            pairs: try old
                + new.map { pair in
                    guard let earlier = inner[pair.key.identity], pair.value.pairs != nil else { return pair }
                    return Value.Pair(key: pair.key, value: try combined(earlier, pair.value, isDeep: true))
                })
    }
}

extension Call {
    /// Where `item` stands in a list or a text.
    fileprivate func places() throws -> [Int] {
        let item = try required("item")
        guard let text = value.string else {
            return try items().enumerated().filter { $0.element.equals(item) }.map(\.offset)
        }
        let length = try string("item").unicodeScalars.count
        var place = 0
        return text.pieces(between: item.text).dropLast().map { piece in
            place += piece.unicodeScalars.count + length
            return place - length
        }
    }
}
