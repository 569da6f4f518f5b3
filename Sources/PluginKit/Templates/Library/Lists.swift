import HubCore

extension Library {
    static let listFilters: [String: Function] = [
        "default": defaulting, "d": defaulting, "length": counting, "count": counting,
        "is_defined": Function("value") { call in
            guard !call.value.isUndefined else { throw call.value.misfit("") }
            return call.value
        },
        "list": Function("value") { .list(try $0.items()) },
        "first": Function("value") { try $0.items().first ?? .undefined("the first item") },
        "last": Function("value") { try $0.items().last ?? .undefined("the last item") },
        "random": Function("value") { call in
            let items = try call.items()
            guard !items.isEmpty else { throw call.value.misfit("has nothing to choose from") }
            return items[call.rendering.world.random(below: items.count)]
        },
        "reverse": Function("value") { call in
            let items = Array(try call.items().reversed())
            return call.value.string == nil ? .list(items) : .string(items.map(\.text).joined())
        },
        "sort": Function("value reverse case_sensitive attribute") {
            .list(try sorted($0.items(), $0, descending: $0.flag("reverse")))
        },
        "unique": Function("value case_sensitive attribute") { call in
            var seen: Set<String> = []
            return .list(try call.items().filter { seen.insert(try call.sortKey(of: $0).identity).inserted })
        },
        "sum": Function("value attribute start") { call in
            // As in Python, the sum keeps what each addition of floats rounds away.
            var lost = 0.0
            let total = try call.items().map(call.attribute(of:)).reduce(call["start"] ?? .int(0)) { sum, item in
                let next = try call.rendering.admit(sum.applying("+", to: item))
                if case .float(let new) = next, new.isFinite, let a = sum.number, let b = item.number {
                    lost += abs(a) >= abs(b) ? a - new + b : b - new + a
                }
                return next
            }
            return lost == 0 ? total : try total.applying("+", to: .float(lost))
        },
        "groupby": Function("value attribute") { call in
            var groups: [(key: Value, items: [Value])] = []
            for item in try sorted(call.items(), call, descending: false) {
                let key = try call.attribute(of: item)
                if groups.last?.key.equals(key) == true {
                    groups[groups.count - 1].items.append(item)
                } else {
                    groups.append((key, [item]))
                }
            }
            return .list(groups.map { .tuple([$0.key, .list($0.items)]) })
        },
        "join": Function("value d attribute") { call in
            .string(try joined(call.items().map { try call.attribute(of: $0).text }, by: call["d"]?.text ?? ""))
        },
        "map": Function("value *") { call in
            guard call.positional.count > 1 else {
                let found = try call.items().map(call.attribute(of:))
                return .list(found.map { $0.isUndefined ? call["default"] ?? $0 : $0 })
            }
            let function = try filter.named(call.positional[1].text)
            let rest = call.positional.dropFirst(2)
            return .list(try call.items().map { try function([$0] + rest, named: call.named, in: call.rendering) })
        }.naming(filter, at: 1),
        "select": selecting(true, byAttribute: false), "reject": selecting(false, byAttribute: false),
        "selectattr": selecting(true, byAttribute: true), "rejectattr": selecting(false, byAttribute: true),
    ]

    static let tests: [String: Function] = {
        let plain: [String: @Sendable (Value) -> Bool] = [
            "defined": { !$0.isUndefined }, "undefined": \.isUndefined, "none": { $0 == .null },
            "true": { $0 == .bool(true) }, "false": { $0 == .bool(false) }, "number": { $0.number != nil },
            "boolean": { if case .bool = $0 { true } else { false } },
            "integer": { if case .int = $0 { true } else { false } },
            "float": { if case .float = $0 { true } else { false } },
            "list": { if case .list = $0 { true } else { false } },
            "datetime": { if case .time = $0 { true } else { false } },
            "string": { $0.string != nil }, "mapping": { $0.pairs != nil }, "iterable": isIterable,
            "sequence": isIterable,
        ]
        let comparisons: [(names: [String], holds: @Sendable (Value, Value) throws -> Bool)] = [
            (["==", "eq", "equalto"], { $0.equals($1) }), (["!=", "ne"], { !$0.equals($1) }),
            (["<", "lt", "lessthan"], { try $0.isLess(than: $1) }),
            ([">", "gt", "greaterthan"], { try $1.isLess(than: $0) }),
            (["<=", "le"], { try $0.isLess(than: $1) || $0.equals($1) }),
            ([">=", "ge"], { try $1.isLess(than: $0) || $0.equals($1) }),
            (["sameas"], { $0 == $1 }), (["divisibleby"], { try !$0.applying("%", to: $1).isTrue }),
        ]
        var tests = plain.mapValues { holds in Function("value") { .bool(holds($0.value)) } }
        for (names, holds) in comparisons {
            for name in names {
                tests[name] = Function("value other") { .bool(try holds($0.value, $0.required("other"))) }
            }
        }
        tests["odd"] = Function("value") { .bool(try $0.value.applying("%", to: .int(2)).equals(.int(1))) }
        tests["even"] = Function("value") { .bool(try $0.value.applying("%", to: .int(2)).equals(.int(0))) }
        tests["in"] = Function("value seq") { .bool(try $0.required("seq").contains($0.value, in: $0.rendering)) }
        tests["contains"] = Function("value item") {
            .bool(try $0.value.contains($0.required("item"), in: $0.rendering))
        }
        tests["match"] = patternFilters["regex_match"]
        tests["search"] = patternFilters["regex_search"]
        tests["is_number"] = conversions["is_number"]
        for name in ["is_state", "is_state_attr", "has_value"] { tests[name] = entityReaders[name] }
        for name in ["is_hidden_entity", "is_device_attr"] { tests[name] = groupings[name] }
        return tests
    }()

    static func sorted(_ items: [Value], _ call: Call, descending: Bool) throws -> [Value] {
        try items.map { (item: $0, key: try call.sortKey(of: $0)) }.sorted {
            try call.rendering.spend()
            return try descending ? $1.key.isLess(than: $0.key) : $0.key.isLess(than: $1.key)
        }.map(\.item)
    }

    private static let defaulting = Function("value default_value boolean") { call in
        call.value.isUndefined || call.flag("boolean") && !call.value.isTrue ? call["default_value"] ?? "" : call.value
    }

    private static let counting = Function("value") { .int(try $0.items().count) }

    @Sendable private static func isIterable(_ value: Value) -> Bool {
        value.isUndefined || value.string != nil || value.list != nil || value.pairs != nil
    }

    private static func selecting(_ wanted: Bool, byAttribute: Bool) -> Function {
        Function(byAttribute ? "value path *" : "value *") { call in
            let rest = call.positional.dropFirst(byAttribute ? 2 : 1)
            let function = try rest.first.map { try test.named($0.text) }
            return .list(
                try call.items().filter { item in
                    let subject =
                        byAttribute ? try call.rendering.member(atPath: call.required("path"), of: item) : item
                    let verdict = try function?([subject] + rest.dropFirst(), named: call.named, in: call.rendering)
                    return (verdict ?? subject).isTrue == wanted
                })
        }.naming(test, at: byAttribute ? 2 : 1)
    }
}

extension Function {
    /// Returns a copy that checks, when the template is parsed, that the argument at `index` names a function of
    /// `library`.
    fileprivate func naming(_ library: Library, at index: Int) -> Function {
        var copy = self
        copy.checkConstants = { if let name = $0.dropFirst(index).first??.string { _ = try library.named(name) } }
        return copy
    }
}

extension Call {
    fileprivate func attribute(of item: Value) throws -> Value {
        try self["attribute"].map { try rendering.member(atPath: $0, of: item) } ?? item
    }

    fileprivate func sortKey(of item: Value) throws -> Value {
        let key = try attribute(of: item)
        return flag("case_sensitive") ? key : key.string.map { .string($0.lowercased()) } ?? key
    }
}
