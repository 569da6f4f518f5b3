import FoundationEssentials
import HubCore

/// The hours of the week in which something is to be on.
final class WeekSchedule: ReplaceablePlugin {
    static let key = "schedule"
    static let help = Help(
        "The hours of the week in which something is to be on.",
        keys: Dictionary(
            days.map { ($0, "That day's blocks.") } + [
                ("from", "Its start, such as `07:00`."), ("to", "Its end, up to `24:00`."),
                ("data", "Attributes that it has meanwhile."),
            ]
        ) { $1 }
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        [
            Editable(key, noun: "schedule"),
            DomainDescriptor(
                .init(word: key), "Hours of the week. `next_event` is when it next changes.", states: ["on", "off"]),
        ]
    }

    private static let days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

    private let hub: Context
    private let entity: Entity
    private let timer: HubTimer
    /// The blocks in which the schedule is on, in seconds since Monday began.
    private let blocks: [(seconds: Range<Int>, data: [String: JSON])]

    init(_ config: Config, hub: Context) {
        self.hub = hub
        entity = Helper(Self.key, config, hub: hub).entity
        entity.isFromClock = true
        timer = hub.timer()
        let time = Format(example: "07:00", placeholder: 0) { text throws(BadValue) in
            guard let second = text.secondOfDay else {
                throw BadValue("is no time of day", fix: "Write one like 07:00")
            }
            return second
        }
        blocks = Self.days.enumerated().flatMap { day, name in
            config.sections(name).map { block in
                let from = block.value("from", time)
                let to = block.value("to", time)
                if to <= from {
                    block.fault(
                        "to", "it is not after from", fix: "For hours past midnight, add a block to the next day")
                }
                let data = (block.raw("data")?.entries ?? []).map {
                    ($0.key, $0.value.text.map { Double($0).map(JSON.number) ?? .string($0) } ?? .null)
                }
                return (day * 86400 + from..<day * 86400 + max(from, to), Dictionary(data) { $1 })
            }
        }
        hub.onStartAndClockStep(update)
    }

    private func update() {
        let now = hub.now.date
        let week = 7 * 86400
        let instant = Int(now.timeIntervalSince1970.rounded(.down))
        // 1970 began on a Thursday.
        let second = (instant + LocalTime.offset(at: instant) + 3 * 86400) % week
        func block(at second: Int) -> [String: JSON]? { blocks.first { $0.seconds.contains(second % week) }?.data }
        let edges = blocks.flatMap { [$0.seconds.lowerBound, $0.seconds.upperBound] }.map {
            ($0 - second + week - 1) % week + 1
        }
        let wait = edges.sorted().first { block(at: second + $0) != block(at: second) }
        hub.clock.relyOnTimeOfDay()
        entity.attributes = (block(at: second) ?? [:]).merging([
            "next_event": JSON(wait.map { Date(timeIntervalSince1970: Double(instant + $0)).rfc3339 })
        ]) { $1 }
        entity.state = block(at: second) == nil ? "off" : "on"
        // The timer fires on the next hour at the latest, since summer time may begin or end then.
        timer.start(
            after: .seconds(
                Double(instant + min(wait ?? week, 3600 - second % 3600)) - now.timeIntervalSince1970 + 0.001), update)
    }
}
