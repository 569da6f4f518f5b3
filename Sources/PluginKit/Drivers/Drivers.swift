import HubCore

/// A kind of relay, light or buzzer. List it in a plugin's `extensions`, and `garage:` and `lights:` take it.
///
///     static var extensions: [any Extension] {
///         [OutputDriver("usb_relay", keyHelp: ["usb_relay": "A relay board on USB."], make: USBRelay.init)]
///     }
///
/// The owner then writes `relay: {usb_relay: {port: /dev/ttyUSB0}}`, and `make` gets the section below `usb_relay`.
public struct OutputDriver: Extension {
    public let keyHelp: [String: String]
    let name: String
    let isOnlyForDoors: Bool
    private(set) var sensesDoor = false
    private(set) var ownWarning = Duration.zero
    let make: (Config, OutputRole, Context) -> any Output

    /// With `isOnlyForDoors` the driver is offered only as a door's relay.
    public init(
        _ name: String, keyHelp: [String: String] = [:], isOnlyForDoors: Bool = false,
        make: @escaping (Config, OutputRole, Context) -> any Output
    ) {
        self.name = name
        self.keyHelp = keyHelp
        self.isOnlyForDoors = isOnlyForDoors
        self.make = make
    }

    /// Makes the driver of an opener that reports its door itself. Such a door takes no other sensors.
    ///
    /// `warningFor` is for an opener that flashes and beeps for so long after an order to close, and only then moves.
    public init(
        sensingOpener name: String, keyHelp: [String: String] = [:], warningFor ownWarning: Duration = .zero,
        make: @escaping (Config, OutputRole, Context) -> any SensingOpener
    ) {
        self.init(name, keyHelp: keyHelp, isOnlyForDoors: true) { make($0, $1, $2) }
        sensesDoor = true
        self.ownWarning = ownWarning
    }
}

/// A kind of contact. List it in a plugin's `extensions`, and `door_sensor:` takes it, and so `garage:` does.
public struct InputDriver: Extension {
    public let keyHelp: [String: String]
    let name: String
    let make: (Config, Context) -> any Input

    /// `make` gets the section below `name`.
    public init(_ name: String, keyHelp: [String: String] = [:], make: @escaping (Config, Context) -> any Input) {
        self.name = name
        self.keyHelp = keyHelp
        self.make = make
    }
}

/// What an output is for.
public enum OutputRole {
    case light, buzzer
    /// A relay that moves a door. The wiring is nil if the door is another hub's.
    case relay(DoorWiring?)

    /// Whether switching the output moves a door.
    public var isRelay: Bool { if case .relay = self { true } else { false } }
    /// Whether the output is a light, which does no harm if it is left on.
    public var isLight: Bool { if case .light = self { true } else { false } }
    /// The `sharedAs` argument for `config.claim`. Doors may share a buzzer, but nothing else.
    public var sharedAs: String? { if case .buzzer = self { "buzzer" } else { nil } }
    /// The time that the relay's door takes from one end to the other.
    public var travel: Duration? { wiring?.travel }
    var wiring: DoorWiring? { if case .relay(let wiring) = self { wiring } else { nil } }
}

extension Format<Duration> {
    /// The length of a relay's pulse.
    public static var pulse: Format { .duration(from: .milliseconds(50), to: .seconds(3)) }
}

// A section names exactly one driver, with its settings below.
extension Config {
    /// The relay, light or buzzer that this section names.
    public func output(_ role: OutputRole, hub: Context) -> any Output {
        let drivers = Self.outputDrivers(hub).filter { role.wiring != nil || !$0.isOnlyForDoors }
        guard let driver = chosen(of: drivers, by: \.name) else { return SimulatedOutput(.light, hub: hub) }
        return driver.make(section(driver.name), role, hub)
    }

    /// The contact that this section names.
    public func input(hub: Context) -> any Input {
        let drivers = InputDriver.builtIn(sensor: name) + hub.services.extensions(InputDriver.self)
        guard let driver = chosen(of: drivers, by: \.name) else { return SimulatedInput(sensor: name, hub: hub) }
        return driver.make(section(driver.name), hub)
    }

    /// Whether this section names an opener that reports its own state.
    public func namesSensingOpener(hub: Context) -> Bool {
        Self.outputDrivers(hub).contains { $0.sensesDoor && has($0.name) }
    }

    /// How long the opener that this section names warns by itself before it closes.
    public func openersOwnWarning(hub: Context) -> Duration {
        Self.outputDrivers(hub).first { has($0.name) }?.ownWarning ?? .zero
    }

    /// Whether this section names a simulated device.
    public var namesSimulatedDevice: Bool { node["simulated"] != nil }

    private static func outputDrivers(_ hub: Context) -> [OutputDriver] {
        OutputDriver.builtIn + hub.services.extensions(OutputDriver.self)
    }

    private func chosen<Driver>(of drivers: [Driver], by name: (Driver) -> String) -> Driver? {
        let given = drivers.filter { has(name($0)) }
        if given.count > 1 {
            fault(name(given[1]), "this is a second device, after \(name(given[0]))", fix: "Keep one")
        }
        if given.isEmpty, !isBroken {
            let names = drivers.map(name).joined(separator: ", ")
            fault(nil, "it names no device", fix: "Add one of these, with its settings: \(names)")
        }
        return given.first
    }
}
