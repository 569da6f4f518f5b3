import FoundationEssentials
import HubCore
import Templates

/// A time of day, or an entity that holds one or a whole date.
struct TimeSource {
    let entity: Entity?
    private let fixed: Int?

    init(_ text: String, _ config: Config, _ key: String, reader: Reader) {
        let namesEntity = text.first?.isLetter == true && EntityID(text) != nil
        entity = namesEntity ? reader.entity(text, config, key) : nil
        fixed = Period.timeOfDay(text)
        if !namesEntity, fixed == nil {
            config.fault(
                key, "\"\(text.abridged(to: 60))\" is no time of day",
                fix: "Write one like 22:30 or 22:30:00, or an entity")
        }
    }

    var date: Date? { entity.flatMap { Timestamp($0.state)?.date }.flatMap { $0.timeIntervalSince1970 > 0 ? $0 : nil } }
    var timeOfDay: Int? { fixed ?? date.map { WallTime($0).second } ?? entity.flatMap { Period.timeOfDay($0.state) } }
}
