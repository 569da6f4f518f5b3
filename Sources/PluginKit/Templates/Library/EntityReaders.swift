extension Library {
    /// The functions and filters that read entities. The parser notes an `entity_id` that is a literal, so that it can
    /// be checked.
    static let entityReaders: [String: Function] = [
        "states": Function("entity_id rounded with_unit") { call in
            guard let state = try call.state() else { return "unknown" }
            guard call["rounded"]?.isTrue ?? call.flag("with_unit") || call.flag("with_unit"),
                let entity = call.rendering.world.entity(try call.string("entity_id"))
            else { return .string(state) }
            let decimals = call["rounded"]?.isTrue == false ? nil : entity.precision
            let number = try decimals.flatMap { decimals in
                try Double(state).map {
                    try Library.filter.named("format")(["%.\(decimals)f", .float($0)], in: call.rendering).text
                }
            }
            return .string(
                [number ?? state, call.flag("with_unit") ? entity.unit : nil].compactMap(\.self).joined(separator: " "))
        },
        "state_attr": Function("entity_id name") { try $0.attribute() ?? .null },
        "is_state": Function("entity_id state") { call in
            let wanted = try call.required("state")
            return .bool(try call.state().map { (wanted.list ?? [wanted]).contains(.string($0)) } ?? false)
        },
        "is_state_attr": Function("entity_id name value") { call in
            .bool(try call.attribute()?.equals(call.required("value")) ?? false)
        },
        "has_value": Function("entity_id") { call in
            .bool(try !["unknown", "unavailable"].contains(call.state() ?? "unknown"))
        },
        "expand": Function("*") { call in
            var seen: Set<String> = []
            let given = try call.positional.flatMap { value in
                if case .states = value { try call.rendering.items(of: value) } else { value.list ?? [value] }
            }
            let named = try given.compactMap { item in
                if case .state(let entity) = item { entity } else { try call.rendering.state(of: item.text) }
            }
            // Home Assistant takes the entities from the end.
            var waiting = named
            var found: [Value] = []
            while let entity = waiting.popLast() {
                guard seen.insert(entity.id).inserted else { continue }
                if let members = call.rendering.world.members(ofGroup: entity.id) {
                    waiting += try members.compactMap(call.rendering.state(of:))
                } else {
                    found.append(.state(entity))
                }
            }
            return .list(found)
        },
    ]
}

extension Call {
    /// The state alone, without the work of converting the attributes.
    fileprivate func state() throws -> String? {
        try rendering.spend(4)
        let id = try string("entity_id")
        try rendering.world.requireShown(id, where: \.isSecret)
        return rendering.world.entity(id)?.state
    }

    fileprivate func attribute() throws -> Value? {
        let (id, name) = (try string("entity_id"), try string("name"))
        try rendering.world.requireShown(id) { $0.isSecret(attribute: name) }
        let attributes = rendering.world.state(of: id)?.attributes ?? .null
        try rendering.admit(attributes)
        return attributes[name]
    }
}
