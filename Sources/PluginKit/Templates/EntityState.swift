import FoundationEssentials
import HubCore

/// An entity at one moment.
public struct EntityState: Codable, Equatable {
    public let id: String
    public let state: String
    public let attributes: Value
    public let changed: Date
    public let updated: Date
    public var provenance: Provenance?

    public init(
        id: String, state: String, attributes: Value, changed: Date, updated: Date, provenance: Provenance? = nil
    ) {
        self.provenance = provenance
        self.id = id
        self.state = state
        self.attributes = attributes
        self.changed = changed
        self.updated = updated
    }

    subscript(member: String) -> Value? {
        var objectID: String { String(id.drop { $0 != "." }.dropFirst()) }
        return switch member {
        case "entity_id": .string(id)
        case "state": .string(state)
        case "attributes": attributes
        case "domain": .string(String(id.prefix { $0 != "." }))
        case "object_id": .string(objectID)
        case "name": attributes["friendly_name"] ?? .string(objectID)
        case "state_with_unit": .string(state + (attributes["unit_of_measurement"].map { " \($0.text)" } ?? ""))
        case "context": Value(provenance ?? .unknown)
        case "last_changed": .time(Timestamp(utc: changed))
        case "last_updated": .time(Timestamp(utc: updated))
        default: nil
        }
    }
}
