import FoundationEssentials
import HubCore
import Templates

/// What a counter has counted in the present day, month or other cycle, perhaps by tariff.
final class UtilityMeter: ReplaceablePlugin {
    static let key = "utility_meter"
    static let help = Help(
        "What a counter has counted in the present day, month or other cycle.",
        keys: [
            "source": "The counter.", "cycle": "How often it starts at 0.", "offset": "How much later a cycle starts.",
            "cron": "When it starts at 0, in place of `cycle`.", "net_consumption": "A fall of the source counts too.",
            "delta_values": "The source gives what has been used since its last value.",
            "periodically_resetting": "`false` also counts the step across an outage of the source.",
            "always_available": "It keeps its state while the source is away.",
            "tariffs": "It makes a sensor `NAME_TARIFF` for each, and `select.NAME` for the one that counts.",
            "first_states": "The totals that it goes on from, in the order of the tariffs.",
            "first_reset": "When the cycle of those began.", "first_tariff": "The tariff until another is chosen.",
        ]
    ).adding(Meter.help)

    /// An amount with as many decimals as any of its parts had.
    private struct Amount: Codable, Equatable {
        var value = 0.0
        var decimals = 0

        var text: String { value.text(decimals: decimals) }

        init() {}

        init?(_ text: String) {
            guard let value = Double(text), abs(value) < 1e18 else { return nil }
            self.value = value
            let digits = text.drop { $0 != "." }.dropFirst()
            decimals = text.contains(where: \.isLetter) ? 9 : min(digits.count, 9)
        }

        func adding(_ other: Amount, times factor: Double = 1) -> Amount {
            var sum = self
            sum.decimals = min(max(decimals, other.decimals + (abs(factor) < 1 ? 3 : 0)), 9)
            sum.value = (value + other.value * factor).rounded(decimals: sum.decimals)
            return sum
        }
    }

    /// The totals are stored with the reading that they include, so that the step since is counted after a power cut.
    private struct Book: Codable, Equatable {
        var totals: [String: Amount] = [:]
        var lastPeriod: [String: Amount] = [:]
        var reading: Amount?
        var unit: String?
        var deviceClass: String?
        var source: String?
        var tariff: String?
        var lastReset: Date?
    }

    /// The meters by the ids of their entities, for the actions that all share.
    private final class Directory {
        var meters: [EntityID: UtilityMeter] = [:]

        init(hub: Context) {
            let targets = Targets.keys.map { Field.any($0) }
            let value = Field.any("value", "a number").required
            for action in [
                Action("utility_meter.reset", "Starts a meter's cycle afresh.", fields: targets),
                Action("utility_meter.calibrate", "Sets a meter's total.", fields: targets + [value]),
            ] {
                hub.commands.offer(action) { [unowned self] command in
                    let named = Targets(of: command.name, in: command.data, among: hub.entities).entities
                    let found = named.compactMap { entity in meters[entity.id].map { (entity, $0) } }
                    guard !found.isEmpty else { return .refused("no_such_entity", "entity_id names no utility meter.") }
                    return found.map { $1.obey(command, on: $0) }.first { $0.error != nil } ?? .ok
                }
            }
        }
    }

    private let hub: Context
    /// The sensors by their tariffs. A meter without tariffs has one, under the empty name.
    private let sensors: [(tariff: String, meter: Meter)]
    private let select: Entity?
    private let cron: Cron?
    private let isNet, takesDeltas, spansOutages, isAlwaysAvailable: Bool
    private let timer: HubTimer
    private let stored: Stored<Book>
    private var nextReset: Date?
    /// The book from before a step of the clock ended its cycle.
    private var beforeStep: Book?
    private var isAway = false
    private var hasRead = false

    private var book: Book {
        get { stored.value }
        set { sensors[0].meter.keep(newValue, in: stored) }
    }

    private var tariff: String { sensors.first { $0.tariff == book.tariff }?.tariff ?? sensors[0].tariff }

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        let tariffs = config.list("tariffs", .line)
        sensors = (tariffs.isEmpty ? [""] : tariffs).enumerated().map { index, tariff in
            let name = tariff.isEmpty ? nil : "\(config.name)_\(tariff.slug ?? "\(index + 1)")"
            let meter = Meter(.sensor, name: name, following: "source", config, hub: hub)
            meter.entity.title = meter.entity.title.map { "\($0) \(tariff)".trimmed }
            return (tariff, meter)
        }
        select = tariffs.isEmpty ? nil : hub.declare(.init(word: "select"))
        select?.title = config.optional("name", .line)
        select?.attributes = ["options": .array(tariffs.map(JSON.string))]
        cron = Self.cron(config)
        isNet = config.value("net_consumption", .flag, default: false)
        takesDeltas = config.value("delta_values", .flag, default: false)
        spansOutages = !config.value("periodically_resetting", .flag, default: true)
        isAlwaysAvailable = config.value("always_available", .flag, default: false)
        var first = Book(tariff: config.optional("first_tariff", .line))
        first.lastReset = config.optional("first_reset", .time(now: hub.now.date))
        for (sensor, text) in zip(sensors, config.list("first_states", .line)) {
            first.totals[sensor.tariff] = Amount(text)
        }
        stored = hub.stored("book", default: first)
        select?.onAction { [self] command in
            stored.value.tariff = command["option"].string
            show()
            return .ok
        }
        let directory = hub.services.shared("utility meters", Directory.init)
        let ids = sensors.map(\.meter.entity.id) + [select?.id].compactMap(\.self)
        for id in ids { directory.meters[id] = self }
        hub.onClose { for id in ids where directory.meters[id] === self { directory.meters[id] = nil } }
        hub.onStart(plan)
        hub.clock.onStep(followClock)
        sensors[0].meter.follow(take)
        for sensor in sensors.dropFirst() { sensor.meter.follow { _ in } }
    }

    private static func cron(_ config: Config) -> Cron? {
        let offset = config.period("offset") ?? .zero
        if offset >= .seconds(28 * 86400) { config.fault("offset", "it is 28 days or more", fix: "Use cron") }
        let cycle = config.optional("cycle", .word(Cron.cycles))
        guard let pattern = config.optional("cron", .line) else {
            return cycle.flatMap { Cron(cycle: $0, offset: offset) }
        }
        if cycle != nil || offset != .zero {
            config.fault("cron", "it would contradict cycle and offset", fix: "Keep one")
        }
        let cron = Cron(pattern)
        if cron?.next(after: Date(timeIntervalSince1970: 0)) == nil {
            config.fault("cron", "it names no time", fix: "Write five fields, as in \"0 6 * * mon\"")
        }
        return cron
    }

    private func take(_ source: Entity) {
        defer { show() }
        isAway = source.state == "unavailable"
        guard let reading = Amount(source.state) else {
            // The hub's own restart is no outage of the source.
            if hasRead, !spansOutages { book.reading = nil }
            return
        }
        var next = book
        let factor = next.unit.size(in: source.unit)
        if factor != 1 {
            next.totals = next.totals.mapValues { Amount().adding($0, times: factor) }
            next.reading = next.reading.map { Amount().adding($0, times: factor) }
        }
        let isRepeat = !exchange(&hasRead, with: true) && next.reading == reading || hub.cause.isOldNews
        let before = next.source == "\(source.id)" ? next.reading : nil
        let step = takesDeltas ? (isRepeat ? nil : reading) : before.map { reading.adding($0, times: -1) }
        for sensor in sensors { next.totals[sensor.tariff] = next.totals[sensor.tariff] ?? Amount() }
        if let step, isNet || step.value >= 0 { next.totals[tariff] = next.totals[tariff]?.adding(step) }
        (next.reading, next.unit, next.deviceClass, next.source) = (
            reading, source.unit, source.deviceClass, "\(source.id)"
        )
        book = next
    }

    private func obey(_ command: Command, on entity: Entity) -> Reply {
        if command.name.hasSuffix("reset") {
            reset()
        } else if let amount = command["value"].scalarText.flatMap(Amount.init),
            let sensor = sensors.first(where: { $0.meter.entity === entity })
        {
            stored.value.totals[sensor.tariff] = amount
        } else {
            return .refused("malformed", "Give one of the meter's sensors, and a number as value.")
        }
        show()
        return .ok
    }

    private func reset() {
        var next = book
        (next.lastPeriod, next.totals, next.lastReset) = (
            book.totals, book.totals.mapValues { _ in Amount() }, hub.now.date
        )
        (stored.value, beforeStep) = (next, nil)
    }

    /// A cycle that a wrong clock has ended goes on once the clock is put right.
    private func followClock() {
        if let old = beforeStep, let end = cron?.next(after: old.lastReset ?? hub.now.date), hub.now.date < end {
            var joined = book
            joined.totals = old.totals.merging(book.totals) { $0.adding($1) }
            (joined.lastPeriod, joined.lastReset) = (old.lastPeriod, old.lastReset)
            (stored.value, beforeStep) = (joined, nil)
        }
        let before = book
        plan()
        if book.lastPeriod != before.lastPeriod || book.totals != before.totals { beforeStep = before }
    }

    /// The next reset follows from the last, so one that the hub has missed is made up for, and none comes twice.
    private func plan() {
        let now = hub.now.date
        // A reset that lies far ahead was made by a wrong clock.
        if book.lastReset.map({ $0 > now + 86400 }) != false, !hub.clock.isUnset || book.lastReset == nil {
            book.lastReset = now
        }
        if let due = cron?.next(after: book.lastReset ?? now), due <= now { reset() }
        nextReset = cron?.next(after: book.lastReset ?? now)
        timer.start(at: nextReset.map { hub.now.uptime + .seconds($0.timeIntervalSince(now) + 0.001) }, plan)
        show()
    }

    private func show() {
        select?.state = tariff
        for (own, meter) in sensors {
            meter.describe(
                unit: book.unit, deviceClass: book.deviceClass ?? (book.unit.isUnit(like: "kWh") ? "energy" : nil))
            let isLost = isAway && own == tariff && !isAlwaysAvailable
            let attributes: [String: JSON] = [
                "state_class": isNet ? "total" : "total_increasing", "status": own == tariff ? "collecting" : "paused",
                "last_period": .string((book.lastPeriod[own] ?? Amount()).text),
                "tariff": JSON(own.isEmpty ? nil : own),
                "last_reset": JSON(book.lastReset?.rfc3339), "next_reset": JSON(nextReset?.rfc3339),
            ]
            meter.entity.attributes = attributes.filter { $0.value != .null && (!isLost || $0.key == "state_class") }
            meter.entity.state = isLost ? "unavailable" : book.totals[own]?.text ?? "unknown"
        }
    }
}
