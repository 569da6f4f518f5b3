import Signals

/// Something that the hub switches: a relay, a light or a buzzer.
///
/// A driver switches its device off at the start and at the stop, and repeats the last state when it comes online,
/// unless it is a ``Lamp`` that reports.
/// It touches the device only in `hub.afterCommit`, and only if `hub.isLive`.
public protocol Output: AnyObject {
    /// Whether the device can be reached. While this is false, no door relies on the device.
    var isOnline: Bool { get }
    /// The driver calls this when `isOnline` changes.
    var onChange: () -> Void { get set }
    /// Whether orders reach the device through the broker.
    var isBehindBroker: Bool { get }

    /// Switches a light or a buzzer. A relay is only ever switched off this way.
    func set(on: Bool)
    /// Calls back once the way to the device has just been shown to work, and never if it does not.
    func probe(then: @escaping () -> Void)
    /// Switches on and off again, now or not at all. The device or a thread must end it, since the loop can stall.
    func pulse(for length: Duration, to direction: Direction)
    /// Calls back once a warning's device is known to do what `set` last told it, as far as that can be known.
    func confirm(then: @escaping () -> Void)
}

extension Output {
    public var isBehindBroker: Bool { false }

    /// A device that carries out orders in turn has done the earlier ones once it has answered a probe.
    public func confirm(then: @escaping () -> Void) { probe(then: then) }
}

/// What a pulse is meant to do. An opener with one button cannot be told.
public enum Direction: Sendable { case up, down, halt, either }

/// An opener that knows where its door is.
public protocol SensingOpener: Output {
    /// A contact that reads closed while the door is closed.
    var closedEnd: any Input { get }
    /// A contact that reads closed while the door is fully open.
    var openEnd: any Input { get }
    /// A contact that reads closed while the beam is whole, and on an opener that has no beam.
    var beam: any Input { get }
    /// The driver calls this after the inputs have changed, with nil for a door at either end or out of sight.
    var onMotion: (Motion?) -> Void { get set }
    /// Whether the opener takes an order that stops the door.
    var canHalt: Bool { get }
    /// Called as a warning begins. If the opener powers its beam down at rest, this is the time to wake it.
    func wakeBeam()
    /// Calls off a closing of which the opener is still warning by itself. It must never move the door.
    func recallClosing()
}

extension SensingOpener {
    public var canHalt: Bool { true }
    public func wakeBeam() {}
    public func recallClosing() {}
}

/// What an opener says of a door that is between its ends.
public enum Motion: Sendable { case rising, falling, stoppedRising, stoppedFalling, stoppedEitherWay }

/// A contact that the hub reads. Unless it is a ``Witness``, a door takes its reading for its last word.
public protocol Input: AnyObject {
    /// What the contact says. It is never a guess: a contact that has not spoken is `silent`.
    var reading: Reading { get }
    /// The driver calls this when `reading` changes.
    var onChange: () -> Void { get set }
}
