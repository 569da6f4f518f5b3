import Templates

/// One trigger, as it was read.
final class Trigger {
    let kind: String
    /// What `trigger.platform` gives, where that is not the kind.
    var platform: String?
    let id: String
    let index: Int
    let alias: String?
    var variables = Assignments()
    var arm: (Watch) -> Void = { _ in }

    init(kind: String, id: String, index: Int, alias: String?) {
        self.kind = kind
        self.id = id
        self.index = index
        self.alias = alias
    }
}

/// One time that a trigger fired.
struct Firing {
    let trigger: Trigger
    /// What happened, in words for the trace.
    let detail: String
    /// Makes the members of the variable `trigger`. It is called only if a template might read them.
    let members: () -> Variables

    var variable: Value {
        let common: [(key: String, value: Value)] = [
            ("id", .string(trigger.id)), ("idx", .string(String(trigger.index))), ("alias", Value(trigger.alias)),
            ("platform", .string(trigger.platform ?? trigger.kind)), ("description", .string(detail)),
        ]
        return Value(members: common + members().sorted { $0.key < $1.key })
    }
}
