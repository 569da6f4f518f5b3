import FoundationEssentials
import HubCore
import Services
import Templates

/// How long or how often an entity has been in some state.
final class HistoryStats: ReplaceablePlugin {
    static let key = "history_stats"
    static let help = Help(
        "How long or how often an entity has been in some state.",
        keys: [
            "entity_id": "The entity.", "state": "The states that count.",
            "type": "`time` gives hours, `ratio` a percentage, and `count` the unbroken stretches.",
            "start": "A template for when the span starts. Give two of this, `end` and `duration`.",
            "end": "A template for when it ends.", "duration": "Its length.",
            "min_state_duration": "A shorter stretch does not count.", "state_class": "As for any sensor.",
        ]
    ).adding(Meter.help)

    private let hub: Context
    private let meter: Meter
    private let states: Set<String>
    private let type: String
    private let start, end: Template?
    private let duration: Duration?
    private let shortest: Double
    private let world: World
    private let timer: HubTimer
    private let recollection: Recollection
    /// When the entity began and ceased to match, oldest first. Nil stands for a time at which the hub was down.
    private var changes: [(time: Date, matches: Bool?)] = []
    /// The time from which on `changes` has all that the history knows.
    private var knownSince = Date.distantFuture
    private var isRecalling = false

    init(_ config: Config, hub: Context) {
        self.hub = hub
        timer = hub.timer()
        world = World(hub: hub)
        meter = Meter(.sensor, following: "entity_id", config, hub: hub)
        recollection = Recollection(config, hub: hub)
        config.require("state", example: "\"on\"")
        states = Set(config.list("state", .line))
        type = config.value("type", .word("time", "ratio", "count"), default: "time")
        (start, end) = (config.optional("start", .template) ?? nil, config.optional("end", .template) ?? nil)
        duration = config.period("duration")
        if ["start", "end", "duration"].count(where: config.has) != 2 {
            config.fault(
                nil, "it needs exactly two of start, end and duration",
                fix: "For today, write start: \"{{ today_at() }}\" and end: \"{{ now() }}\"")
        }
        shortest = config.period("min_state_duration")?.seconds ?? 0
        meter.entity.unit = ["time": "h", "ratio": "%"][type]
        meter.entity.deviceClass = type == "time" ? "duration" : nil
        meter.entity.isFromClock = true
        meter.entity.attributes["state_class"] = .string(config.value("state_class", .name, default: "measurement"))
        meter.follow { [self] source in
            let matches = states.contains(source.state)
            // Until its first reading the entity is unknown, which says nothing of the house.
            guard matches != changes.last?.matches, matches || source.snapshot.isKnown || !changes.isEmpty else {
                return
            }
            changes.append((hub.now.date, matches))
            update()
        }
        hub.onStart(update)
        hub.clock.onStep { [self] in
            (changes, knownSince) = (changes.suffix(1).map { (hub.now.date, $0.matches) }, .distantFuture)
            update()
        }
    }

    private func update() {
        timer.start(after: .seconds(60), update)
        guard !isRecalling else { return }
        do {
            let (from, until) = try span()
            hub.status.setProblem(nil)
            guard from >= knownSince else { return recall(since: from) }
            changes.removeFirst(changes.lastIndex { $0.time <= from } ?? 0)
            knownSince = from
            meter.entity.state = from > hub.now.date ? "unknown" : figure(from: from, until: until)
        } catch {
            hub.status.setProblem("its span cannot be worked out: \(error)")
            meter.entity.state = "unavailable"
        }
    }

    private func recall(since: Date) {
        isRecalling = true
        recollection.read(meter.sourceID, since: min(since, hub.now.date)) { [self] recorded in
            let first = changes.first?.time ?? .distantFuture
            changes = recorded.filter { $0.time < first }.map { ($0.time, $0.state.map(states.contains)) } + changes
            (knownSince, isRecalling) = (since, false)
            hub.cause.isOldNews = true
            update()
        }
    }

    private func span() throws -> (from: Date, until: Date) {
        let ends = try [start, end].map { template -> Date? in
            guard let text = try template?.text([:], in: world) else { return nil }
            let date = Double(text).map { Date(timeIntervalSince1970: $0) } ?? Timestamp(text)?.date
            guard let date else { throw Failure("\(text.abridged(to: 60)) is no time") }
            return Date(timeIntervalSince1970: Double(date.wholeSeconds))
        }
        let from = ends[0] ?? (ends[1] ?? hub.now.date) - (duration?.seconds ?? 0)
        return (from, ends[1] ?? from + (duration?.seconds ?? 0))
    }

    /// The time at which the hub was down does not count, and does not break a stretch.
    private func figure(from: Date, until: Date) -> String {
        let last = min(until, hub.now.date)
        var stretches: [Double] = []
        var isMatching = false
        for (change, next) in zip(changes, changes.dropFirst().map(\.time) + [.distantFuture])
        where next > from && change.time < last + 1 {
            guard let matches = change.matches else { continue }
            if !exchange(&isMatching, with: matches), matches { stretches.append(0) }
            if matches {
                stretches[stretches.count - 1] += max(0, min(next, last).timeIntervalSince(max(change.time, from)))
            }
        }
        stretches.removeAll { $0 < shortest }
        let seconds = stretches.reduce(0, +)
        switch type {
        case "count": return "\(stretches.count)"
        case "time": return "\((seconds / 3600).rounded(decimals: 2))"
        default: return "\(until > from ? (100 * seconds / until.timeIntervalSince(from)).rounded(decimals: 1) : 0)"
        }
    }
}
