import HubCore
import Templates

/// The area under a reading, such as the energy for a power.
final class Integral: ReplaceablePlugin {
    static let key = "integration"
    static let help = Help(
        "The area under a reading, such as the energy for a power.",
        keys: [
            "source": "The reading.", "method": "Which end of each interval counts. `left` suits what switches.",
            "unit_prefix": "`k` makes kWh of W.", "unit_time": "The time in its unit.",
            "round": "Its decimals. With 0 it is not rounded.", "device_class": "What it is.",
            "max_sub_interval": "It also adds to itself this often while the reading stands still.",
            "first_state": "The total that it goes on from.",
        ]
    ).adding(Meter.help)

    private struct Total: Codable, Equatable {
        var amount: Double?
        var unit: String?
    }

    private let hub: Context
    private let meter: Meter
    private let method: String
    private let prefix: String
    private let time: String
    private let decimals: Int
    private let deviceClass: String?
    private let longestInterval: Duration?
    private let timer: HubTimer
    private let total: Stored<Total>
    /// The source's last reading, and the uptime until which that has been added. It is nil until the first number.
    private var last: (reading: Double?, unit: String?, uptime: Duration)?

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        meter = Meter(.sensor, following: "source", config, hub: hub)
        method = config.value("method", .word("trapezoidal", "left", "right"), default: "trapezoidal")
        prefix = config.optional("unit_prefix", .word("k", "M", "G", "T")) ?? ""
        time = config.value("unit_time", .word(Meter.timeUnits.keys.sorted()), default: "h")
        decimals = config.value("round", .precision, default: 3)
        deviceClass = config.optional("device_class", .name)
        longestInterval = config.period("max_sub_interval").flatMap { $0 == .zero ? nil : max($0, .seconds(1)) }
        total = hub.stored("total", default: Total(amount: config.optional("first_state", .number(-1e18...1e18))))
        meter.entity.unit = total.value.unit
        meter.entity.precision = decimals == 0 ? 2 : decimals
        meter.entity.attributes = ["source": "\(meter.sourceID)", "state_class": "total"]
        meter.follow(take)
    }

    private func take(_ source: Entity) {
        if source.snapshot.isKnown { followUnit(of: source) }
        let before = last?.reading.map { $0 * (last?.unit).size(in: source.unit) }
        // Nobody knows what a source did while it was away, so no method counts that time.
        if let last, let before, source.state != "unavailable" {
            let height = method == "left" ? before : source.reading.map { method == "right" ? $0 : (before + $0) / 2 }
            let area = (height ?? .nan) * (hub.now.uptime - last.uptime).seconds
            let sum = (total.value.amount ?? 0) + area / (Meter.prefixes[prefix] ?? 1) / (Meter.timeUnits[time] ?? 1)
            if sum.isFinite, !hub.cause.isOldNews { meter.keep(Total(amount: sum, unit: total.value.unit), in: total) }
        }
        last = (source.reading, source.unit, hub.now.uptime)
        let text = total.value.amount.map { decimals == 0 ? "\($0.withoutNoise)" : $0.text(decimals: decimals) }
        meter.entity.state = source.state == "unavailable" ? "unavailable" : text ?? "unknown"
        timer.start(at: source.reading == nil ? nil : longestInterval.map { hub.now.uptime + $0 }) { [self] in
            take(source)
        }
    }

    private func followUnit(of source: Entity) {
        let unit = source.unit.map {
            prefix + ($0.hasSuffix("/\(time)") ? String($0.dropLast(time.count + 1)) : $0 + time)
        }
        total.setLazily(Total(amount: total.value.amount.map { $0 * total.value.unit.size(in: unit) }, unit: unit))
        let isEnergy = source.deviceClass == "power" && unit.isUnit(like: "kWh")
        meter.describe(unit: unit, deviceClass: deviceClass ?? (isEnergy ? "energy" : nil))
    }
}
