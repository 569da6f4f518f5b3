import HubCore

/// How a contact can show that its reading still holds. A door asks for that before each pulse.
public enum Proof: Sendable {
    /// The reading is of this moment, as that of a wire is.
    case level
    /// The device can be asked without harm, so no pulse relies on it without a new answer.
    case answer
    /// The device speaks only when it chooses, and may have dropped off since.
    case lastWord
}

/// A contact that says what it can prove.
public protocol Witness: Input {
    var proof: Proof { get }
    /// The driver calls this, after any `onChange`, when the device itself has just given a definite reading, even an
    /// unchanged one.
    var onWord: () -> Void { get set }
    /// Asks the device for its reading, if its proof is an answer.
    func ask()
}

extension Witness {
    // A contact whose proof is its level needs neither of these.
    public var onWord: () -> Void {
        get { {} }
        set {}
    }

    public func ask() {}
}

/// The proof of one contact, for each door that relies on it. `door_sensor` provides one for each of its sensors.
public final class Testimony {
    /// The name of the sensor.
    public let sensor: String
    private let witness: (any Witness)?
    private let hub: Context
    private var listeners: [() -> Void] = []

    public var proof: Proof { hub.isScenario ? .level : witness?.proof ?? .lastWord }

    public init(of input: any Input, sensor: String, hub: Context) {
        self.sensor = sensor
        self.hub = hub
        witness = input as? any Witness
        witness?.onWord = { [unowned self] in
            // The word waits its turn, so that a door learns of a changed reading first.
            for listener in listeners { hub.later(about: sensor, listener) }
        }
    }

    public func ask() { witness?.ask() }

    public func onWord(_ listener: @escaping () -> Void) { listeners.append(listener) }
}
