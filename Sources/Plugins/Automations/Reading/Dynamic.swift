import HubCore
import Templates

/// A value from the configuration that may hold templates.
enum Dynamic {
    case constant(Value)
    case template(Template, staysText: Bool)
    case list([Dynamic])
    case dictionary([(key: String, value: Dynamic)])
    /// A dictionary with a template among its keys.
    case pairs([(key: Dynamic, value: Dynamic)])

    var constant: Value? { if case .constant(let value) = self { value } else { nil } }

    func value(_ variables: Variables, in world: World) throws -> Value {
        switch self {
        case .constant(let value): return value
        case .template(let template, let staysText):
            let text = try template.text(variables, in: world)
            return staysText && text != "None" ? .string(text) : Value(reading: text)
        case .pairs(let pairs):
            return Value(
                members: try pairs.map { (try $0.text(variables, in: world), try $1.value(variables, in: world)) })
        case .list(let items): return .list(try items.map { try $0.value(variables, in: world) })
        case .dictionary(let members):
            return Value(members: try members.map { ($0, try $1.value(variables, in: world)) })
        }
    }

    /// Renders the value as the variable `name`. A text that reads as a number becomes one, as in Home Assistant. If
    /// the number is written differently, the text goes along with it, for `{{ name }}` to print.
    func bindings(as name: String, _ variables: Variables, in world: World) throws -> [(key: String, value: Value)] {
        guard case .template(let template, let staysText) = self else {
            return [(name, try value(variables, in: world))]
        }
        let text = try template.text(variables, in: world)
        let value = Value(reading: text)
        guard value.list == nil, value.pairs == nil else { return [(name, staysText ? .string(text) : value)] }
        return [(name, value)]
            + (value.json.text == text || value.asNumber == nil || value.string != nil
                ? [] : [(Template.spelling(of: name), .string(text))])
    }

    /// Renders the value as a script's data, whose members become variables. So do those below the key `variables`.
    func fields(_ variables: Variables, in world: World) throws -> Value {
        guard case .dictionary(let members) = self else { return try value(variables, in: world) }
        return Value(
            members: try members.flatMap { name, member in
                try name == "variables"
                    ? [(key: name, value: member.fields(variables, in: world))]
                    : member.bindings(as: name, variables, in: world)
            })
    }

    func text(_ variables: Variables, in world: World) throws -> String {
        if case .template(let template, _) = self {
            try template.text(variables, in: world)
        } else {
            try value(variables, in: world).text
        }
    }

    /// The dictionary's members, as far as they are known before it is rendered.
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
    var names: [String] { members.flatMap { [$0.key, Template.spelling(of: $0.key)] } }

    /// Renders each member into `variables`. With `keepingGiven`, a variable that is already set keeps its value.
    func assign(to variables: inout Variables, in world: World, keepingGiven: Bool = false) throws {
        for (name, dynamic) in members where !keepingGiven || variables[name] == nil {
            let bindings = try dynamic.bindings(as: name, variables, in: world)
            variables[Template.spelling(of: name)] = nil
            for (key, value) in bindings {
                try value.checkSize(in: world)
                variables[key] = value
            }
        }
    }
}
