import ESPHomeAPI
import HubCore

/// How one kind of ESPHome's entities reads as a platform of MQTT discovery, whose logic it then shares.
///
/// A topic here is a last level, such as `state`. Each entity has its own stem before that.
struct Kind: Sendable {
    typealias Reports = [(topic: String, payload: String)]

    let messages: EntityMessages
    /// Gives the platform's members for an entity's listing.
    var describe: @Sendable (Record) -> [String: JSON] = { _ in [:] }
    /// Gives the messages for a report. It gets the listing too.
    var report: @Sendable (_ state: Record, _ listing: Record) -> Reports = { _, _ in [] }
    /// Gives the members of the order for one message of the platform's.
    var order: @Sendable (_ topic: String, _ payload: String, Part) throws(Reply) -> [String: JSON] = { _, _, _ in [:] }

    static let all: [Kind] =
        [
            .binarySensor, .sensor, .textSensor, .event, .camera, .update, .switch, .button, .number, .select, .text,
            .cover,
            .valve, .lock, .alarm, .light, .fan, .climate, .waterHeater,
        ] + EntityMessages.others.map { Kind(messages: $0) }
    static let byListing = Dictionary(uniqueKeysWithValues: all.map { ($0.messages.listing.id, $0) })
    static let stateSchemas = Dictionary(uniqueKeysWithValues: all.compactMap(\.messages.state).map { ($0.id, $0) })

    var platform: String { messages === EntityMessages.textSensor ? "sensor" : messages.name }
    /// Whether a device reports each such entity as soon as it is asked for its states.
    var reportsAtOnce: Bool { messages.state != nil && messages !== EntityMessages.event }

    /// The members of a platform that has one state and takes one kind of order.
    static let usualTopics: [String: JSON] = ["state_topic": "state", "command_topic": "set"]
}

extension [String] {
    /// The word for a value of an enum, or `None`, which the platforms take for unknown.
    func word(_ number: Int) -> String { indices.contains(number) ? self[number] : "None" }

    func words(_ numbers: [Int]) -> [JSON] { numbers.filter(indices.contains).map { .string(self[$0]) } }

    func number(of word: String) -> JSON? { firstIndex(of: word).map { JSON($0) } }
}

extension [String: JSON] {
    /// Adds `more` if the device has the feature.
    func with(_ more: [String: JSON], if hasFeature: Bool = true) -> Self { hasFeature ? merging(more) { $1 } : self }
}

extension Record {
    /// The field as a platform reads it, which is `None` if the entity has no value.
    func payload(_ name: String) -> String { flag("is_missing") ? "None" : self[name].scalarText ?? "None" }

    var onOrOff: String { flag("is_missing") ? "None" : flag("state") ? "ON" : "OFF" }

    /// A share from 0 to 1, as a whole number up to `full`.
    func share(_ name: String, of full: Double) -> Double {
        (min(max(self[name].number ?? 0, 0), 1) * full).rounded(.toNearestOrEven)
    }
}
