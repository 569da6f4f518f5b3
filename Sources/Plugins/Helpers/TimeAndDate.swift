import FoundationEssentials
import HubCore
import Services

/// `sensor.time`, `sensor.date` and their like.
final class TimeAndDate: ReplaceablePlugin {
    static let key = "time_date"
    static let layout = Layout.single
    static let help = Help(
        "The time and the date as sensors.",
        keys: ["display_options": "The sensors to make. Only `sensor.time` if left out."])

    private static let formats = [
        "time": "%H:%M", "date": "%F", "date_time": "%F, %H:%M", "date_time_iso": "%FT%H:%M:00",
        "time_date": "%H:%M, %F",
        "time_utc": "%H:%M", "date_time_utc": "%F, %H:%M",
    ]

    private let hub: Context
    private let timer: HubTimer
    private let sensors: [Entity]

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        let names =
            config.has("display_options") ? config.list("display_options", .word(Self.formats.keys.sorted())) : ["time"]
        sensors = names.map { hub.declare(.sensor, $0) }
        for sensor in sensors { sensor.isFromClock = true }
        hub.onStartAndClockStep(update)
    }

    private func update() {
        let now = hub.now.date
        let utc = now.rfc3339
        hub.clock.relyOnTimeOfDay()
        for sensor in sensors {
            let format = Self.formats[sensor.id.name] ?? ""
            sensor.state =
                sensor.id.name.hasSuffix("utc")
                ? format.replacing("%F", with: utc.prefix(10)).replacing("%H:%M", with: utc.dropFirst(11).prefix(5))
                : LocalTime.text(now, format: format)
        }
        // Other timers of the same minute wait a whole millisecond, and so find the new time.
        timer.start(after: now.untilNextMinute + .microseconds(500), update)
    }
}
