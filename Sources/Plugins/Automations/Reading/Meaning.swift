import HubCore
import Templates

/// What a word such as `turned_on`, `is_open` or `no_motion` says of an entity. Dotted kinds and device automations share these.
struct Meaning {
    let fits: (Entity, Entity.Snapshot, World) -> Bool
    /// Whether each new state counts, as for a button. Otherwise only the first state that fits counts.
    var isAnyChange = false

    private static let changes: Set = [
        "pressed", "received", "activated", "changed", "changed_states", "selection_changed", "current_option_changed",
        "hvac_mode_changed",
    ]
    private static let on: Set = [
        "on", "turned_on", "detected", "became_low", "low", "started_charging", "charging", "block_started",
        "became_available", "available",
    ]
    private static let off: Set = [
        "off", "turned_off", "cleared", "not_detected", "no_longer_low", "not_low", "stopped_charging", "not_charging",
        "block_ended", "not_available",
    ]

    /// `subject` is a domain, or a device class such as `door`. Returns nil if the subject has no such word.
    init?(_ word: String, about subject: String, domains: [DomainDescriptor]) {
        // The verb may have a prefix, as in `is_open`, `blind_is_open` and `blind_opened`.
        let verb = String(
            (subject == "cover" ? word.split(separator: "_").last.map(String.init) ?? word : word).trimmingPrefix("is_")
        )
        let states = domains.first { $0.name.word == subject }?.states ?? []
        switch verb {
        case _ where Self.changes.contains(verb): self.init(isAnyChange: true) { _ in true }
        case _ where Self.on.contains(verb): self.init { $0 != "off" }
        case _ where Self.off.contains(verb): self.init { $0 == "off" }
        case "open" where subject != "lock", "opened" where subject != "lock":
            self.init { $0 != "off" && $0 != "closed" }
        case "closed": self.init { $0 == "off" || $0 == "closed" }
        case "armed": self.init { $0.hasPrefix("armed_") }
        case "home", "not_home": self.init { ($0 == "home") == (verb == "home") }
        case "opened": self.init { $0 == "open" }
        case _ where states.contains(verb) && subject != "binary_sensor": self.init { $0 == verb }
        default: return nil
        }
    }

    /// A binary sensor's device automations have a word for each class, such as `motion` and `no_motion`.
    init(binary word: String) {
        let verb = word.trimmingPrefix("is_")
        let isDenied = verb.hasPrefix("no_") || verb.hasPrefix("not_") || verb.hasSuffix("off")
        // A binary sensor of the class `lock` is on while it is unlocked.
        self.init { ($0 == "on") == (isDenied == verb.hasSuffix("locked")) }
    }

    init(isAnyChange: Bool = false, state holds: @escaping (String) -> Bool) {
        self.init(fits: { _, snapshot, _ in holds(snapshot.state) }, isAnyChange: isAnyChange)
    }

    init(fits: @escaping (Entity, Entity.Snapshot, World) -> Bool, isAnyChange: Bool = false) {
        self.fits = fits
        self.isAnyChange = isAnyChange
    }

    /// Each bound is a number or an entity's id. `attribute` counts for an entity whose own state is no number.
    init(above: String?, below: String?, isOutside: Bool = false, attribute: String) {
        self.init(fits: { _, snapshot, world in
            func number(_ text: String) -> Double {
                Double(text) ?? world.state(of: text).flatMap { Double($0.state) } ?? .nan
            }
            guard let value = Double(snapshot.state) ?? snapshot.attributes[attribute]?.number else { return false }
            let low = above.map(number) ?? -.infinity
            let high = below.map(number) ?? .infinity
            return isOutside ? value < low || value > high : low < value && value < high
        })
    }

    /// Returns whether the entity fits, or nil while its state is not known.
    func holds(for entity: Entity, _ snapshot: Entity.Snapshot, in world: World) -> Bool? {
        snapshot.isKnown ? fits(entity, snapshot, world) : nil
    }
}
