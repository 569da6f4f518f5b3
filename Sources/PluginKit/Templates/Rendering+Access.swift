import HubCore

// Looking inside values.
extension Rendering {
    func items(of value: Value) throws -> [Value] {
        let items: [Value]
        switch value {
        case .undefined: items = []
        case .string(let text): items = text.unicodeScalars.map { .string(String($0)) }
        case .list(let all), .tuple(let all): items = all
        case .dictionary(let pairs): items = pairs.map(\.key)
        case .states(let domain):
            let ids = world.entityIDs
            let prefix = domain.map { "\($0)." } ?? ""
            try spend(ids.count)
            items = try ids.filter { $0.hasPrefix(prefix) }.compactMap(state(of:)).map(Value.state)
        default: throw value.misfit("is no list")
        }
        try spend(items.count)
        return items
    }

    /// Evaluates `value.key` and `value[key]`.
    func member(_ key: Value, of value: Value) throws -> Value {
        try admitIfLarge(key)
        let found: Value?
        switch (value, key) {
        case (.undefined, _): throw value.misfit("")
        case (.dictionary(let pairs), _):
            try spend(pairs.count / 16)
            found = pairs.first { $0.key.equals(key) }?.value
        case (.list(let all), .int(let index)), (.tuple(let all), .int(let index)):
            let place = index < 0 ? index + all.count : index
            found = all.indices.contains(place) ? all[place] : nil
        case (.string, .int): return try member(key, of: .list(items(of: value)))
        case (.state(let entity), .string(let name)):
            try spend((entity.attributes.pairs?.count ?? 0) / 16)
            found = entity[name]
        case (.time(let time), .string(let name)): found = time.field(name).map(Value.int)
        case (.span(let length), .string(let name)):
            let (days, rest) = length.flooredDivision(by: Timestamp.day)
            found = ["days": days, "seconds": rest / 1_000_000, "microseconds": rest % 1_000_000][name].map(Value.int)
        case (.states(nil), .string(let name)) where !name.contains("."): found = .states(domain: name)
        case (.states(let domain), .string(let name)):
            found = try state(of: domain.map { "\($0).\(name)" } ?? name).map(Value.state) ?? .null
        case (.namespace(let index), .string(let name)): found = namespaces[index][name]
        default: found = nil
        }
        return found ?? .undefined(key.text)
    }

    /// A member by a path such as `attributes.unit`.
    func member(atPath path: Value, of value: Value) throws -> Value {
        let names = try admitIfLarge(path).text.pieces(between: ".")
        try spend(names.count)
        return try names.reduce(value) { try member(Int($1).map(Value.int) ?? .string($1), of: $0) }
    }

    func slice(_ value: Value, _ bounds: [Value]) throws -> Value {
        guard value.string != nil || value.list != nil else { throw value.misfit("cannot be sliced") }
        let all = try items(of: value)
        let numbers = try bounds.map { $0 == .null ? nil : try $0.int ?? { throw $0.misfit("is no whole number") }($0) }
        let step = numbers.count > 2 ? numbers[2] ?? 1 : 1
        guard step != 0 else { throw Failure("a slice has the step 0") }
        let (low, high) = step > 0 ? (0, all.count) : (-1, all.count - 1)
        func place(_ index: Int?) -> Int? { index.map { min(max($0 < 0 ? $0 + all.count : $0, low), high) } }
        let part = stride(
            from: place(numbers[0]) ?? (step > 0 ? low : high), to: place(numbers[1]) ?? (step > 0 ? high : low),
            by: step
        ).map { all[$0] }
        if case .tuple = value { return .tuple(part) }
        return value.string == nil ? .list(part) : .string(part.map(\.text).joined())
    }
}
