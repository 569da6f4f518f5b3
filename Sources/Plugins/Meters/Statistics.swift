import FoundationEssentials
import HubCore
import Templates

/// A figure of a sensor's latest readings.
final class Statistics: ReplaceablePlugin {
    static let key = "statistics"
    static let help = Help(
        "A figure of a sensor's latest readings.",
        keys: [
            "entity_id": "The sensor.", "state_characteristic": "The figure.",
            "sampling_size": "The most readings that count. Give this, `max_age` or both.",
            "max_age": "How long a reading counts.", "keep_last_sample": "The last reading counts however old it is.",
            "percentile": "For that figure.", "precision": "Its decimals.",
        ]
    ).adding(Meter.help)

    private static let mostSamples = 100_000
    /// A figure of more samples than this is worked out less often than each report, so that it takes little time.
    private static let samplesPerSecond = 2000

    private let hub: Context
    private let meter: Meter
    private let figure: String
    private let size: Int?
    private let longestAge: Double?
    private let keepsLast: Bool
    private let percentile, decimals: Int
    private let timer: HubTimer
    /// Their times are uptimes, which no step of the clock moves.
    private var samples: ArraySlice<Samples.Sample> = []
    private var sourceUnit: String?
    private var isValid: Bool?
    private var isRecalled = false
    private var restsUntil = Duration.zero

    private var isBinary: Bool { meter.sourceID.domain == .binarySensor }

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        meter = Meter(.sensor, following: "entity_id", config, hub: hub)
        let figures = meter.sourceID.domain == .binarySensor ? Samples.ofBinarySensors : Samples.ofNumbers
        figure = config.value("state_characteristic", .word(figures))
        size = config.optional("sampling_size", .integer(1...Self.mostSamples))
        longestAge = config.period("max_age", atLeast: .seconds(1))?.seconds
        if size == nil { config.require("max_age", example: "24h") }
        keepsLast = config.value("keep_last_sample", .flag, default: false)
        percentile = config.value("percentile", .integer(1...99), default: 50)
        decimals = config.value("precision", .precision, default: 2)
        let recollection = Recollection(config, hub: hub)
        meter.follow(take)
        hub.onStart { [self] in
            // The history has hourly means for what is over a day old, unless it keeps more.
            let age = keepsLast ? max(longestAge ?? 0, 86400) : longestAge ?? 86400
            recollection.read(meter.sourceID, since: hub.now.date - age - 1) { [self] changes in
                recall(changes.dropFirst().map { ($0.time, $0.state) })
            }
        }
    }

    /// The first change is left out, since it only tells what held when the span began.
    private func recall(_ changes: [(time: Date, state: String?)]) {
        let now = hub.now
        let first = samples.first
        var earlier = changes.compactMap { time, state in
            value(of: state ?? "").map { (time: now.uptime.seconds + time.timeIntervalSince(now.date), value: $0) }
        }
        .filter { $0.time < first?.time ?? .infinity }
        // The state with which the hub has started is no new reading if it is the one with which it stopped.
        while earlier.last.map({ $0.value == first?.value && $0.time > (first?.time ?? 0) - 0.01 }) == true {
            earlier.removeLast()
        }
        if earlier.last?.value == first?.value { samples = samples.dropFirst() }
        samples = earlier + samples
        isRecalled = true
        hub.cause.isOldNews = true
        show()
    }

    private func value(of state: String) -> Double? {
        isBinary ? ["on": 100, "off": 0][state] : Double(state).flatMap { abs($0) < 1e100 ? $0 : nil }
    }

    private func take(_ source: Entity) {
        let value = value(of: source.state)
        isValid = source.state == "unavailable" ? nil : value != nil
        if let value {
            if let old = exchange(&sourceUnit, with: source.unit), old != source.unit {
                let convert = UnitConversion(from: old, to: source.unit ?? "")
                samples = samples.map { ($0.time, convert?($0.value) ?? $0.value) }[...]
            }
            samples.append((hub.now.uptime.seconds, value))
            describe(source)
        }
        show()
    }

    private func describe(_ source: Entity) {
        if Samples.times.contains(figure) { return meter.describe(unit: nil, deviceClass: "timestamp") }
        if figure.hasPrefix("count") { return }
        if isBinary { return meter.describe(unit: "%", deviceClass: nil) }
        let suffix = ["variance": "²", "change_sample": "/sample", "change_second": "/s"][figure]
        let isCounter = ["energy", "gas", "water", "volume", "monetary"].contains(source.deviceClass)
        meter.describe(
            unit: source.unit.map { $0 + (suffix ?? "") },
            deviceClass: suffix == nil && !isCounter ? source.deviceClass : nil)
    }

    private func show() {
        let now = hub.now
        samples = samples.suffix(size ?? Self.mostSamples)
        while let longestAge, let oldest = samples.first, now.uptime.seconds - oldest.time >= longestAge,
            !keepsLast || samples.count > 1
        { samples.removeFirst() }
        guard isRecalled else { return }
        guard now.uptime >= restsUntil else { return timer.start(at: restsUntil, show) }
        restsUntil = now.uptime + .seconds(samples.count / Self.samplesPerSecond)
        let result = Samples(all: samples).figure(figure, percentile: percentile)
        let span = (samples.last?.time ?? 0) - (samples.first?.time ?? 0)
        meter.entity.attributes = [
            "state_class": Samples.times.contains(figure) ? nil : "measurement",
            "source_value_valid": isValid.map(JSON.bool),
            "buffer_usage_ratio": size.map { .number((Double(samples.count) / Double($0)).rounded(decimals: 2)) },
            "age_coverage_ratio": longestAge.map { .number((span / $0).rounded(decimals: 2)) },
        ].compactMapValues(\.self).filter { isValid != nil || $0.key == "state_class" }
        meter.entity.state = isValid == nil ? "unavailable" : result.map(text) ?? "unknown"
        let expiry =
            keepsLast && samples.count == 1 ? nil : longestAge.flatMap { age in samples.first.map { $0.time + age } }
        timer.start(at: expiry.map { .seconds($0 + 0.001) }, show)
    }

    private func text(_ result: Double) -> String {
        guard !Samples.times.contains(figure) else {
            return Timestamp(utc: hub.now.date(atUptime: .seconds(result))).asState(isDay: false)
        }
        return decimals == 0 || figure.hasPrefix("count")
            ? result.text(decimals: 0) : "\(result.rounded(decimals: decimals))"
    }
}
