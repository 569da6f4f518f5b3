import Drivers
import HubCore
import Services

/// Opens a door when the car starts behind it, and keeps it from closing on a running engine.
public final class EngineSound: Plugin {
    public static let key = "engine_sound"
    public static let help = Help(
        "Hears a car start in the garage. It is no carbon monoxide alarm.",
        keys: [
            "microphone": "An ALSA device, such as `plughw:CARD=Device`, or `simulated`.",
            "sample": "The file that `hubd sound learn` wrote.", "min_score": "A start matches from this score up.",
            "door": "The door that a start opens. It does not close by itself while the engine runs.",
            "opens": "With `false` a start opens nothing, and the door is only kept open.",
            "car_inside": "Entity ids. One must be `on`, such as a distance sensor's `NAME_parked`.",
            "someone_entered": "Entity ids. One must have just changed, such as the contact of the door to the house.",
            "entered_within": "How lately, `10s` to `1h`.",
            "needs": "The signs that must agree with the sound. All three if left out.",
        ])
    public static var commands: [Subcommand] { SoundCommands.all }

    private let hub: Context
    private let running: Entity
    private let started: Entity
    private var opening: (door: String, signs: SecondSigns)?

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        running = hub.declare(.binarySensor, "\(config.name)_running")
        running.deviceClass = "running"
        started = hub.declare(.event, "\(config.name)_start")
        started.eventTypes = ["start"]
        let device = config.value("microphone", .line, default: "default")
        if let door = config.optional("door", config.reference(to: "garage")) {
            hub.services.provide(KeepsDoorOpen(door: door, entity: running.id))
            let signs = SecondSigns(config, door: door, hub: hub)
            if config.value("opens", .flag, default: true) {
                signs.check(config)
                opening = (door, signs)
            }
        }
        running.onPretend = { [unowned self] state throws(Failure) in
            guard ["on", "off", "unavailable"].contains(state) else { throw Failure("it is on, off or unavailable") }
            if state == "unavailable" { running.state = state } else { pretend(isRunning: state == "on") }
        }
        if device == "simulated" { simulate(config) } else { listen(to: device, config) }
    }

    private func listen(to device: String, _ config: Config) {
        config.require("sample", example: "car.sample")
        let leastScore = config.value("min_score", .number(0.3...0.9), default: Likeness.usualLeastScore)
        let file = config.path("sample", default: "")
        do {
            let ear = Ear(device: device, sample: try Sample(file: file), leastScore: leastScore)
            DeviceThread(config.path, hub: hub, work: ear.listen) { [self] news in
                if let news = try? news.get() { take(news) } else { running.state = "unavailable" }
            }
        } catch {
            // A bad sample is only a note, since the door and the PINs must not wait for this file.
            if config.has("sample") { config.note("sample", "nothing is heard: \(error)", fix: "Check the name") }
            hub.onStart { [self] in
                hub.status.setProblem("\(error)")
                running.state = "unavailable"
            }
        }
        hub.status.addCheck(config.path, needsBroker: false) { try SoundCommands.finding(device: device, sample: file) }
    }

    private func simulate(_ config: Config) {
        let ignition = hub.declare(.switch, "\(config.name)_ignition")
        ignition.category = "config"
        ignition.state = "off"
        running.state = "off"
        ignition.onAction { [unowned self] command in
            ignition.state = command.name == "turn_on" ? "on" : "off"
            pretend(isRunning: ignition.state == "on")
            return .ok
        }
        hub.status.addCheck(config.path, needsBroker: false) { "It is simulated, by \(ignition.id)." }
        hub.onceAllDeclared { [self] in
            guard let door = config.optional("door", .text), !SimulatedPart.includes(EntityID(.cover, door), in: hub)
            else { return }
            config.fault("door", "it is real, but the microphone is simulated", fix: "Remove what is not there")
        }
    }

    private func pretend(isRunning: Bool) {
        if isRunning, running.state != "on" { take(.start(score: 1, time: 0, isMatch: true)) }
        take(.running(isRunning))
    }

    private func take(_ news: Listener.News) {
        switch news {
        case .running(let isRunning): running.state = isRunning ? "on" : "off"
        case .start(let score, _, let isMatch):
            running.attributes["last_score"] = .number((score * 100).rounded() / 100)
            guard isMatch else { return }
            started.fire("start")
            if let (door, signs) = opening { open(door, if: signs) } else { record("heard", "") }
        }
    }

    private func open(_ door: String, if signs: SecondSigns) {
        if let objection = signs.objection {
            return record("refused", ", but door \(door) is not opened: \(objection)")
        }
        signs.spend()
        let origin = Origin.local(by: started.id.name, via: Self.key, reason: "the engine was heard to start")
        hub.send(Command("open_cover", from: origin), to: EntityID(.cover, door)) { [self] reply in
            if reply.error == nil {
                record("open", ", so door \(door) was told to open")
            } else {
                record("refused", ", but door \(door) refused")
            }
        }
    }

    private func record(_ decision: String, _ outcome: String) {
        var details: [String: JSON] = ["decision": .string(decision), "door": JSON(opening?.door)]
        details["score"] = running.attributes["last_score"]
        started.record("engine", "The engine was heard to start\(outcome).", details: details)
    }
}
