import HubCore
import Services

/// Values for automations to remember things by, as Home Assistant has them.
public var helperPlugins: [any Plugin.Type] {
    [
        InputNumber.self, InputSelect.self, InputText.self, InputDatetime.self, InputButton.self, Counter.self,
        WeekSchedule.self, TimeAndDate.self,
    ]
}

/// What all helpers have in common: an entity whose state is kept across restarts.
struct Helper {
    static let help = [
        "initial": "Its state at each start. Otherwise it keeps its state.",
        "first_state": "Its state until it is first set.",
        "icon": Help.notUsed,
    ].merging(Help.nameAndHidden) { $1 }

    let entity: Entity
    let kept: Stored<String?>
    /// Whether this start discards the stored state.
    let forgets: Bool

    /// The state from before the start, or nil if there is none or it is forgotten.
    let keptState: String?

    /// A helper forgets its state at each start but a reload's if `restores` is false, or if `restores` is nil and the
    /// helper has an `initial`.
    init(_ key: String, _ config: Config, hub: Context, restores: Bool? = nil) {
        entity = hub.declare(.init(word: key))
        kept = hub.stored("state", default: nil)
        forgets = !(restores ?? !config.has("initial")) && !hub.lifecycle.isReloading
        let first = config.optional("first_state", .text.secret)
        keptState = forgets ? nil : kept.value ?? first?.printableLines
        if forgets { hub.onStart { [kept] in kept.setSoon(nil) } }
        entity.readNameAndHidden(from: config)
        config.passOver("icon")
    }

    @discardableResult
    func set(_ state: String) -> Reply {
        kept.value = state
        entity.state = state
        return .ok
    }
}

extension DomainDescriptor {
    /// Describes a domain that has the actions of `model`, which is one of the hub's own domains.
    convenience init(
        _ key: String, _ summary: String, like model: String, valueAction: String? = nil, adding more: [Action] = []
    ) {
        self.init(
            .init(word: key), summary, actions: (DomainDescriptor.builtIn(model)?.actions ?? []) + more,
            valueAction: valueAction)
    }
}

extension String {
    /// The seconds since midnight, for a time of day such as `7:30` or `07:30:00`, up to `24:00`.
    var secondOfDay: Int? {
        let parts = trimmed.prefix { $0 != "." }.split(separator: ":", omittingEmptySubsequences: false).map {
            Int($0) ?? -1
        }
        guard (2...3).contains(parts.count), parts.allSatisfy((0..<60).contains) else { return nil }
        let second = (parts + [0]).prefix(3).reduce(0) { $0 * 60 + $1 }
        return second <= 86400 ? second : nil
    }
}
