import HubCore
import Templates

/// What the template entities of one domain read and do. Each follows the platform of that name in Home Assistant.
struct TemplateKind {
    struct Shown {
        /// Nil stands for `unknown`.
        var state: String?
        var attributes: [String: JSON] = [:]
    }

    /// The steps under one key, as a command asks for them.
    struct Order {
        let key: String
        var variables: Variables = [:]
        /// What the entity shows afterwards, where no template tells.
        var outcome = Shown()
        /// The key of the template that would give the outcome's attributes.
        var templateKey: String?
        var isAssumedFirst = false
    }

    let domain: EntityID.Domain
    var templateKeys = ["state"]
    var stepKeys: [String] = []
    var requiredKeys: [String] = []
    /// Reads the keys that hold no template, and returns the attributes that never change.
    var describe: (Entity, Config) -> [String: JSON] = { _, _ in [:] }
    /// Takes the results of the templates that the entity has. The state's is a text, or null.
    let show: (_ values: [String: Value], Entity, inout Shown) -> Void
    /// The actions that an entity with these step keys takes, or nil for all that its traits allow.
    var actions: (_ keys: Set<String>) -> Set<String>? = { _ in nil }
    var orders: (Command, _ keys: Set<String>) -> [Order] = { _, _ in [] }

    static var all: [TemplateKind] {
        [sensor, binarySensor, `switch`, light, fan, cover, lock, number, select, button]
    }

    /// Reads a state as one of `words` or, failing that, as true or false.
    static func word(_ value: Value, among words: [String] = [], on: String = "on", off: String = "off") -> String? {
        words.first { $0 == value.text.lowercased() } ?? Value(reading: value.text).asFlag.map { $0 ? on : off }
    }

    static func number(_ value: Value?, in range: ClosedRange<Double> = -1e300...1e300) -> JSON? {
        value?.asNumber.flatMap { range.contains($0) ? .number($0) : nil }
    }
}

extension TemplateKind {
    private static var sensor: TemplateKind {
        TemplateKind(
            domain: .sensor,
            describe: { _, config in config.optional("state_class", .name).map { ["state_class": .string($0)] } ?? [:]
            },
            show: { values, entity, shown in
                let text = values["state"]?.string
                if ["timestamp", "uptime", "date"].contains(entity.deviceClass) {
                    shown.state = text.flatMap(Timestamp.init)?.asState(isDay: entity.deviceClass == "date")
                } else if entity.unit != nil || entity.attributes["state_class"] != nil
                    || entity.deviceClass ?? "enum" != "enum"
                {
                    shown.state = values["state"]?.asNumber?.isFinite == true ? text : nil
                } else {
                    shown.state = text?.printableLines
                }
            })
    }

    private static var binarySensor: TemplateKind {
        TemplateKind(domain: .binarySensor) { values, _, shown in
            shown.state = values["state"]?.string.map { word(.string($0)) ?? "off" }
        }
    }

    private static var `switch`: TemplateKind {
        TemplateKind(
            domain: .switch, stepKeys: ["turn_on", "turn_off"],
            show: { values, _, shown in if let state = values["state"] { shown.state = word(state) } },
            orders: { command, _ in
                [Order(key: command.name, outcome: Shown(state: command.name == "turn_on" ? "on" : "off"))]
            })
    }

    private static var lock: TemplateKind {
        TemplateKind(
            domain: .init(word: "lock"), stepKeys: ["lock", "unlock", "open"], requiredKeys: ["lock", "unlock"],
            describe: { entity, config in
                entity.traits = config.has("open") ? ["open"] : []
                return [:]
            },
            show: { values, entity, shown in
                if let state = values["state"] {
                    shown.state = word(state, among: entity.domain.states, on: "locked", off: "unlocked")
                }
            },
            orders: { command, _ in
                let state = command.name == "open" ? "open" : "\(command.name)ed"
                return [
                    Order(
                        key: command.name, variables: ["code": Value(command["code"])], outcome: Shown(state: state),
                        isAssumedFirst: true)
                ]
            })
    }

    private static var number: TemplateKind {
        TemplateKind(
            domain: .number, templateKeys: ["state", "min", "max", "step"], stepKeys: ["set_value"],
            requiredKeys: ["set_value"],
            show: { values, entity, shown in
                let bounds = [("min", 0.0), ("max", 100), ("step", 1)].map { ($0, number(values[$0])?.number ?? $1) }
                for (name, bound) in bounds { shown.attributes[name] = .number(bound) }
                entity.range = bounds[0].1...max(bounds[0].1, bounds[1].1)
                if let state = values["state"] { shown.state = number(state)?.number.map { Value.float($0).text } }
            },
            orders: { command, _ in
                let value = Value.float(command["value"].number ?? 0)
                return [
                    Order(
                        key: command.name, variables: ["value": value], outcome: Shown(state: value.text),
                        isAssumedFirst: true)
                ]
            })
    }

    private static var select: TemplateKind {
        TemplateKind(
            domain: .init(word: "select"), templateKeys: ["state", "options"], stepKeys: ["select_option"],
            requiredKeys: ["options"],
            show: { values, _, shown in
                let options = (values["options"]?.list ?? []).map(\.text.printable)
                shown.attributes["options"] = .array(options.map(JSON.string))
                shown.state = (values["state"].map(\.string) ?? shown.state).flatMap { options.contains($0) ? $0 : nil }
            },
            orders: { command, _ in
                [
                    Order(
                        key: command.name, variables: ["option": Value(command["option"])],
                        outcome: Shown(state: command["option"].string), isAssumedFirst: true)
                ]
            })
    }

    private static var button: TemplateKind {
        TemplateKind(
            domain: .button, templateKeys: [], stepKeys: ["press"], requiredKeys: ["press"], show: { _, _, _ in },
            orders: { _, _ in [Order(key: "press", isAssumedFirst: true)] })
    }
}
