import HubCore
import Templates

/// How fast a reading changes.
final class Derivative: ReplaceablePlugin {
    static let key = "derivative"
    static let help = Help(
        "How fast a reading changes.",
        keys: [
            "source": "The reading.", "time_window": "The time over which it is smoothed.", "round": "Its decimals.",
            "unit_time": "The time that the change is per.",
            "unit_prefix": "It divides the result, as `k` does by 1,000.",
            "unit": "The name of its unit, in place of the one that follows from the source's.",
            "max_sub_interval": "It falls towards 0 this often while the reading stands still.",
        ]
    ).adding(Meter.help)

    /// A window that holds more slopes than this joins the newest, so that a report costs little.
    private static let mostSlopes = 1000

    private let hub: Context
    private let meter: Meter
    private let prefix: String
    private let time: String
    private let unit: String?
    private let decimals: Int
    private let window: Duration
    private let longestInterval: Duration?
    private let timer: HubTimer
    private let kept: Stored<Double?>
    private var slopes: [(from: Duration, until: Duration, slope: Double)] = []
    private var last: (reading: Double, unit: String?, uptime: Duration)?
    private var wasAway = false

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        meter = Meter(.sensor, following: "source", config, hub: hub)
        prefix = config.optional("unit_prefix", .word(Meter.prefixes.keys.sorted())) ?? ""
        time = config.value("unit_time", .word(Meter.timeUnits.keys.sorted()), default: "h")
        unit = config.optional("unit", .line)
        decimals = config.value("round", .precision, default: 3)
        window = config.period("time_window") ?? .zero
        longestInterval = config.period("max_sub_interval").flatMap { $0 == .zero ? nil : max($0, .seconds(1)) }
        kept = hub.stored("slope", default: 0)
        meter.entity.attributes = ["source": "\(meter.sourceID)", "state_class": "measurement"]
        meter.follow(take)
    }

    private func take(_ source: Entity) {
        timer.cancel()
        guard let reading = source.reading else {
            wasAway = true
            if source.state != "unavailable", last != nil { kept.setLazily(nil) }
            meter.entity.state = source.state == "unavailable" ? "unavailable" : "unknown"
            return
        }
        describe(source)
        let now = hub.now.uptime
        let hasReturned = exchange(&wasAway, with: false)
        awaitDecay()
        guard let before = last, before.unit == source.unit, now > before.uptime else {
            if let last, last.unit != source.unit { (slopes, kept.value) = ([], 0) }
            last = (reading, source.unit, now)
            return show(kept.value)
        }
        last = (reading, source.unit, now)
        let scale = (Meter.timeUnits[time] ?? 1) / (Meter.prefixes[prefix] ?? 1)
        let slope = (reading - before.reading) / (now - before.uptime).seconds * scale
        guard slope >= 0 || source.attributes["state_class"] != "total_increasing" else {
            if hasReturned { slopes = [] }
            return show(hasReturned ? 0 : kept.value)
        }
        add(slope, from: before.uptime, until: now)
        show(now - before.uptime > window ? slope : smoothed())
    }

    private func add(_ slope: Double, from: Duration, until: Duration) {
        slopes.removeAll { until - $0.until >= window }
        guard let newest = slopes.last, newest.until == from, until - newest.from < window / Self.mostSlopes else {
            return slopes.append((from, until, slope))
        }
        let share = (until - from) / (until - newest.from)
        slopes[slopes.count - 1] = (newest.from, until, newest.slope * (1 - share) + slope * share)
    }

    /// Each slope counts by its share of the whole window.
    private func smoothed() -> Double {
        let start = hub.now.uptime - window
        return slopes.reduce(0) { $1.until > start ? $0 + $1.slope * (($1.until - max($1.from, start)) / window) : $0 }
    }

    private func awaitDecay() {
        timer.start(at: longestInterval.map { hub.now.uptime + $0 }) { [self] in
            let slope = smoothed()
            show(slope)
            if slope != 0 { awaitDecay() }
        }
    }

    private func show(_ slope: Double?) {
        kept.setLazily(slope.flatMap { $0.isFinite ? $0 : nil })
        meter.entity.state = kept.value?.text(decimals: decimals) ?? "unknown"
    }

    private func describe(_ source: Entity) {
        let own = source.unit ?? ""
        let isEnergy = source.deviceClass?.begins(with: "energy") == true && time == "h" && own.hasSuffix("Wh")
        let shown: String? = unit ?? prefix + (isEnergy ? String(own.dropLast()) : "\(own)/\(time)")
        let isSpeed = source.deviceClass == "distance" && shown.isUnit(like: "m/s")
        meter.describe(
            unit: shown, deviceClass: isEnergy && shown.isUnit(like: "W") ? "power" : isSpeed ? "speed" : nil)
    }
}
