import Drivers
import Glibc
import HubCore
import Services

/// A sensor on the garage's ceiling, which tells the open door, the car's roof and the floor apart.
public final class Distance: Plugin {
    public static let key = "distance"
    public static let help = Help(
        "A distance sensor on the garage's ceiling. `hubd distance calibrate` finds its levels.",
        keys: [
            "hc_sr04": "An HC-SR04 on GPIO. Its echo needs a divider.",
            "trigger": "The line that starts a measurement.",
            "echo": "The line that the echo comes on.", "iio": "The name or the folder of a kernel's IIO device.",
            "mqtt": "A device behind the broker.", "mqtt.topic": "Where it reports.",
            "member": "Where the number is in its JSON, such as `SR04.Distance`.", "unit": "Of that number.",
            "expire_after": "It is unavailable after this long a silence.",
            "simulated": "A made-up sensor.", "simulated.follows": "The simulated door that passes below it.",
            "door": "The distance to the open door.", "car": "To the roof of the parked car.", "floor": "To the floor.",
            "tolerance": "How far a reading may be from its level.",
        ]
    ).adding(deviceHelp)
    public static var commands: [Subcommand] { [Calibration.command] }
    public static var extensions: [any Extension] { [OverheadInput.driver] }

    /// Echoes jitter by less than this, which is not worth a message.
    private static let smallestChange = 0.03

    private let hub: Context
    private let distance: Entity
    private let parked: Entity
    private let timer: HubTimer
    private let levels: Gauge.Levels
    private var gauge: Gauge
    /// A second gauge with the same readings and no levels, so that wrong levels hide nothing from a new calibration.
    private var raw = (gauge: Gauge(Gauge.Levels()), count: 0)
    private var failure: Failure?
    private var isHeld = false

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        distance = hub.declare(.sensor)
        distance.deviceClass = "distance"
        distance.unit = "m"
        parked = hub.declare(.binarySensor, "\(config.name)_parked")
        parked.deviceClass = "occupancy"
        timer = hub.timer()
        levels = Self.levels(config)
        gauge = Gauge(levels)
        readSource(config)
        distance.onPretend = { [unowned self] state throws(Failure) in
            guard Double(state) != nil || ["unknown", "unavailable"].contains(state) else {
                throw Failure("it is a number of metres, unknown or unavailable")
            }
            if state == "unavailable" { take(.failure(Failure("it is offline"))) } else { hold(Double(state)) }
        }
        hub.onceAllDeclared { [levels] in
            guard levels.door == nil, OverheadInput.isUsed(config.name, hub: hub) else { return }
            config.fault(
                nil, "a door_sensor uses it, but it has no level for the door", fix: "Run `hubd distance calibrate`")
        }
        hub.status.addCheck(config.path, needsBroker: true, finding)
        hub.commandLine.answer(Calibration.name, named: config.name) { [self] _ in
            // A reading that stands is as good as a new one.
            if isHeld { raw.count += 1 }
            return .ok([
                "name": .string(config.name), "count": .number(Double(raw.count)),
                "problem": JSON(failure?.description),
                "readings": .array(raw.gauge.readings.map { $0.metres.isFinite ? .number($0.metres) : .null }),
            ])
        }
    }

    private static func levels(_ config: Config) -> Gauge.Levels {
        let length = Format.length(0...10)
        let made = config.has("simulated")
        var levels = Gauge.Levels(
            door: config.optional("door", length) ?? (made ? 0.3 : nil),
            car: config.optional("car", length) ?? (made ? 1.1 : nil),
            floor: config.optional("floor", length) ?? (made ? 2.6 : nil))
        levels.tolerance = config.value("tolerance", .length(0...1), default: levels.tolerance)
        let given = [levels.door, levels.car, levels.floor].compactMap(\.self)
        if zip(given, given.dropFirst()).contains(where: { $1 - $0 <= 2 * levels.tolerance }) {
            config.fault(
                nil, "door, car and floor must follow each other by more than twice the tolerance",
                fix: "Run `hubd distance calibrate`")
        }
        return levels
    }

    // MARK: Sources

    private func readSource(_ config: Config) {
        let kinds = ["hc_sr04", "iio", "mqtt", "simulated"]
        let given = kinds.filter(config.has)
        guard given.count == 1 else {
            return config.fault(
                given.last, "it needs exactly one device", fix: "Give one of \(kinds.joined(separator: ", "))")
        }
        switch given[0] {
        case "hc_sr04":
            let sounder = EchoSounder(config.section("hc_sr04"), hub: hub)
            poll(config) { () throws(Failure) in try sounder.open() }
        case "iio":
            let sensor = IIOSensor(name: config.value("iio", .line))
            hub.status.addCheck("\(config.path).iio", needsBroker: false) {
                try sensor.open()() == nil ? "It is there, with no echo." : "It measures."
            }
            poll(config) { () throws(Failure) in try sensor.open() }
        case "mqtt": MQTTDistance.listen(config.section("mqtt"), hub: hub, tell: take)
        default: simulate(config.section("simulated"))
        }
    }

    private func poll(_ config: Config, _ open: @escaping @Sendable () throws(Failure) -> () throws(Failure) -> Double?)
    {
        let work: DeviceThread<Double?>.Work = { thread throws(Failure) in
            let measure = try open()
            while thread.goesOn {
                thread.post(try measure())
                usleep(250_000)
            }
        }
        DeviceThread(config.path, hub: hub, work: work, tell: take)
    }

    private func simulate(_ config: Config) {
        for entity in [distance, parked] { hub.services.provide(SimulatedPart(entity.id)) }
        let car = hub.declare(.switch, "\(distance.id.name)_car")
        car.category = "config"
        car.state = "off"
        var isDoorOpen = false
        func update() { hold(isDoorOpen ? levels.door : car.state == "on" ? levels.car : levels.floor) }
        car.onAction { command in
            car.state = command.name == "turn_on" ? "on" : "off"
            update()
            return .ok
        }
        hub.onStart(update)
        guard let door = config.optional("follows", config.reference(to: "garage")) else { return }
        hub.watch(EntityID(.cover, door)) { state in
            isDoorOpen = state == "open"
            update()
        }
    }

    // MARK: What it shows

    private func take(_ news: Result<Double?, Failure>) {
        switch news {
        case .success(let metres):
            (failure, raw.count) = (nil, raw.count + 1)
            gauge.take(metres, at: hub.now.uptime)
            raw.gauge.take(metres, at: hub.now.uptime)
        case .failure(let cause): (failure, gauge) = (cause, Gauge(levels))
        }
        show()
    }

    private func hold(_ metres: Double?) {
        failure = nil
        gauge.hold(metres, at: hub.now.uptime)
        raw.gauge.hold(metres, at: hub.now.uptime)
        isHeld = true
        show()
    }

    private func show() {
        let now = hub.now.uptime
        gauge.catchUp(to: now)
        timer.start(at: gauge.nextDeadline(after: now), show)
        let blank = failure == nil ? "unknown" : "unavailable"
        if abs((gauge.metres ?? .infinity) - (Double(distance.state) ?? -.infinity)) >= Self.smallestChange {
            distance.state = gauge.metres.map { JSON.number(($0 * 100).rounded() / 100).text } ?? blank
        }
        parked.state = gauge.isParked.map { $0 ? "on" : "off" } ?? blank
        OverheadInput.set(distance.id.name, to: failure == nil ? gauge.door(at: now) : .offline, hub: hub)
    }

    private func finding() throws(Failure) -> String {
        if let failure { throw failure }
        guard hub.isLive else { return "Start the hub to see what it reads." }
        guard gauge.metres != nil else {
            throw Failure(
                gauge.readings.count < 3
                    ? "it has not reported three times yet" : "it has no echo. Check its wiring, its aim and its unit")
        }
        guard levels.floor != nil || levels.door != nil else {
            throw Failure("it reads \(distance.state) m, but has no levels. Run `hubd distance calibrate`")
        }
        if OverheadInput.isUsed(distance.id.name, hub: hub), gauge.door(at: hub.now.uptime) == .silent {
            throw Failure(
                "it tells nothing of the door. For that it must report every 3 s, and read one of its levels"
            )
        }
        return "It reads \(distance.state) m."
    }
}
