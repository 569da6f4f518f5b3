import HubCore
import Templates

/// A value from the configuration that may hold templates.
enum Dynamic {
    case constant(Value)
    case template(Template, staysText: Bool)
    case list([Dynamic])
    case dictionary([(key: String, value: Dynamic)])

    var constant: Value? { if case .constant(let value) = self { value } else { nil } }

    func value(_ variables: Variables, in world: World) throws -> Value {
        switch self {
        case .constant(let value): return value
        case .template(let template, let staysText):
            let text = try template.text(variables, in: world)
            let value = Value(reading: text)
            return staysText && (value.list != nil || value.pairs != nil) ? .string(text) : value
        case .list(let items): return .list(try items.map { try $0.value(variables, in: world) })
        case .dictionary(let members):
            return Value(members: try members.map { ($0, try $1.value(variables, in: world)) })
        }
    }

    func text(_ variables: Variables, in world: World) throws -> String {
        if case .template(let template, _) = self {
            try template.text(variables, in: world)
        } else {
            try value(variables, in: world).text
        }
    }

    /// Its members as far as they are known before it is rendered.
    var members: [(key: String, value: Dynamic)] {
        if case .dictionary(let members) = self {
            members
        } else {
            constant?.pairs?.map { ($0.key.text, .constant($0.value)) } ?? []
        }
    }

    /// The parts of a list that need no rendering.
    var constants: [Value] {
        if case .list(let items) = self { items.compactMap(\.constant) } else { constant.map { [$0] } ?? [] }
    }
}

/// A `variables` section. Each can use those above it.
struct Assignments {
    var members: [(key: String, value: Dynamic)] = []

    var isEmpty: Bool { members.isEmpty }
    var names: [String] { members.map(\.key) }

    /// With `keepingGiven` they are only defaults.
    func assign(to variables: inout Variables, in world: World, keepingGiven: Bool = false) throws {
        for (name, dynamic) in members where !keepingGiven || variables[name] == nil {
            let value = try dynamic.value(variables, in: world)
            try value.checkSize(in: world)
            variables[name] = value
        }
    }
}
