import HubCore

/// What a dotted trigger or condition, such as `light.turned_on` or `door.is_closed`, says of an entity.
struct Meaning {
    /// A kind of entity that a meaning is about.
    struct Subject {
        let domain: String
        var deviceClass: String?
        /// The attribute that counts, in place of the state.
        var attribute: String?
    }

    enum Test {
        case isOneOf([String])
        case isNoneOf([String])
        /// The value is one of those that the option of this name lists.
        case isListed(option: String)
        /// The state equals this attribute, as a counter's does at its maximum.
        case equals(attribute: String)
        case isWithinThreshold
        /// Each new number counts, as long as it is within the threshold.
        case changesWithinThreshold
        case changes
        case rises
        case falls
        /// Something has happened whose time is the state. For an event, it is of one of these types or the listed ones.
        case happens(types: [String]?)
        case isInZone(Bool)
    }

    let subjects: [Subject]
    let test: Test

    /// Gateways announce batteries as diagnostic entities, which a room or a device otherwise leaves out.
    var takesDiagnostics: Bool { subjects.contains { $0.deviceClass?.hasPrefix("battery") == true } }

    func subject(for entity: Entity) -> Subject? { subjects.first { $0.domain == entity.id.domain.word } }

    func isAbout(_ entity: Entity) -> Bool {
        subject(for: entity).map { $0.deviceClass == nil || $0.deviceClass == entity.deviceClass } == true
    }
}
