import HubCore
import Services
import Templates

/// Home Assistant's `timer`.
public final class Countdown: ReplaceablePlugin {
    public static let key = "timer"
    public static let help = Help(
        "A countdown for automations.",
        keys: [
            "duration": "Such as `00:05:00`.",
            "icon": Help.notUsed,
            "restore": "Not used: a timer always survives a restart.",
        ]
    ).adding(Help.nameAndHidden)

    public static var extensions: [any Extension] {
        func duration(signed: Bool) -> Field {
            Field(
                "duration",
                expects: { _ in "seconds\(signed ? " more or less" : ""), or a time like 00:05:00, up to 400 days" },
                read: { value, _ in
                    (try? Period.read(Value(value), signed: signed)).map { .number($0.seconds) }
                }
            ).bare
        }
        let actions = [
            Action(
                "start", "Starts it, or goes on after a pause.", word: "START", fields: [duration(signed: false)],
                reaches: "active"),
            Action(
                "change", "Changes the time that is left.", word: "CHANGE", fields: [duration(signed: true).required]),
            Action("pause", "Pauses it.", word: "PAUSE"),
            Action("cancel", "Ends it without finishing.", word: "CANCEL", reaches: "idle"),
            Action("finish", "Finishes it now.", word: "FINISH"),
        ]
        return [DomainDescriptor(.timer, "A countdown.", states: ["idle", "active", "paused"], actions: actions)]
    }

    private struct Memory: Codable, Equatable {
        /// The length of this count, which may differ from the configured duration.
        var seconds: Double
        var deadline: Deadline.Saved?
        var pausedWith: Double?
    }

    private let entity: Entity
    private let engine: Engine
    private let setting: Duration
    private let memory: Stored<Memory?>
    private var deadline: Deadline?
    private var lastTransition: String?

    private var remaining: Double? { deadline?.remaining.seconds.rounded() ?? memory.value?.pausedWith }

    public init(_ config: Config, hub: Context) {
        entity = hub.declare(.timer)
        entity.title = config.optional("name", .line)
        engine = Engine.shared(in: hub)
        setting = Reader(hub).fixedPeriod(config, "duration") ?? .zero
        memory = hub.stored("state", default: nil)
        entity.isHidden = config.value("hidden", .flag, default: false)
        config.passOver("icon")
        if config.optional("restore", .flag) == false { config.passOver("restore") }
        entity.onAction { [unowned self] in obey($0) }
        hub.onClose(close)
        hub.onStart { [self] in count(to: memory.value?.deadline.map { Deadline($0, engine: engine) }) }
    }

    /// A timer that a reload removes must not finish when a later one brings it back.
    private func close() {
        deadline?.cancel()
        engine.onReload[ObjectIdentifier(self)] = { [self] in
            engine.onReload[ObjectIdentifier(self)] = nil
            if engine.hub.entities[entity.id] == nil { memory.value = nil }
        }
    }

    private func obey(_ command: Command) -> Reply {
        let length = command["duration"].number
        switch command.name {
        case "start":
            let event = memory.value == nil ? "started" : "restarted"
            let seconds = length ?? memory.value?.seconds ?? setting.seconds
            let left = length == nil ? memory.value?.pausedWith ?? seconds : seconds
            change(to: Memory(seconds: seconds), counting: left, event: event)
        case "change":
            guard let length, let left = deadline?.remaining.seconds, let current = memory.value,
                left + length <= current.seconds
            else { return .refused("not_allowed", "\(entity.id) is not running, or that is beyond its duration.") }
            change(to: current, counting: max(0, left + length), event: "changed")
        case "pause":
            guard deadline != nil, let seconds = memory.value?.seconds else { break }
            change(to: Memory(seconds: seconds, pausedWith: remaining), event: "paused")
        default: if memory.value != nil { change(to: nil, event: command.name == "cancel" ? "cancelled" : "finished") }
        }
        return .ok
    }

    private func change(to new: Memory?, counting seconds: Double? = nil, event: String) {
        memory.value = new
        if event != "changed" { lastTransition = event }
        count(to: seconds.map { Deadline(after: .seconds($0), engine: engine) })
        engine.fire(event: "timer.\(event)", data: ["entity_id": "\(entity.id)"])
    }

    private func count(to new: Deadline?) {
        exchange(&deadline, with: new)?.cancel()
        new?.start(moved: show) { [self] isLongOverdue in
            guard isLongOverdue else { return change(to: nil, event: "finished") }
            entity.record("automation", "\(entity.id) ran out long before the hub was back, so it did not finish.")
            engine.hub.cause.isOldNews = true
            memory.value = nil
            count(to: nil)
        }
        show()
    }

    private func show() {
        func clock(_ seconds: Double) -> JSON { .string(Value(Duration.seconds(seconds.rounded())).text) }
        memory.value?.deadline = deadline?.saved
        var attributes = ["duration": clock(memory.value?.seconds ?? setting.seconds)]
        attributes["last_transition"] = lastTransition.map(JSON.string)
        attributes["remaining"] = remaining.map(clock)
        attributes["finishes_at"] = deadline.map { .string($0.saved.due.rfc3339) }
        entity.attributes = attributes
        entity.state = deadline != nil ? "active" : memory.value == nil ? "idle" : "paused"
    }
}
