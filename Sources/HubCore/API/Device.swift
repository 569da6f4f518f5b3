/// Something that the hub switches: a relay, a light or a buzzer.
///
/// A driver repeats the last state when its device comes online, and so releases a relay.
package protocol Output: AnyObject {
    var isOnline: Bool { get }
    /// Called when `isOnline` changes.
    var onChange: () -> Void { get set }

    func set(on: Bool)
    /// Calls back once the way to the device has just been shown to work, and never if it does not.
    func probe(then: @escaping () -> Void)
    /// Switches on and off again as one operation. It is never kept for later.
    func pulse(for length: Duration, to direction: Direction)

    var canDim: Bool { get }
    /// In per cent, for the next time that it is switched on.
    var brightness: Int? { get set }
}

extension Output {
    package var canDim: Bool { false }
    package var brightness: Int? {
        get { nil }
        set {}
    }
}

/// What a pulse is meant to do. An opener with one button cannot be told.
package enum Direction: Sendable { case up, down, halt, either }

/// An opener that knows where its door is.
package protocol SensingOpener: Output {
    var closedEnd: any Input { get }
    var openEnd: any Input { get }
    /// It reads closed on an opener that has none.
    var beam: any Input { get }
    /// Called after the inputs have changed, with nil for a door at either end or out of sight.
    var onMotion: (Motion?) -> Void { get set }
}

/// What an opener says of a door that is between its ends.
package enum Motion: Sendable { case rising, falling, stoppedRising, stoppedFalling, stoppedEitherWay }

/// A contact that the hub reads.
package protocol Input: AnyObject {
    var reading: Reading { get }
    /// Called when `reading` changes.
    var onChange: () -> Void { get set }
}

package enum Reading: Sendable {
    case closed, open
    /// Online, but it has said nothing since the start or since it was last offline.
    case silent
    case offline
    /// It has said something that is neither closed nor open, or that cannot be believed.
    case unclear

    package var isDefinite: Bool { self == .closed || self == .open }
}
