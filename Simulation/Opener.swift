/// A door on a one-button opener. It knows nothing of the hub.
final class Opener {
    enum Motion { case up, down, none }

    private let world: World
    private let travel: Time
    /// A press stops such a door on its way down, and the next one raises it. Any other reverses at once.
    private let stopsWhileClosing: Bool
    private var wasLastLowered = false
    /// Milliseconds of travel above the floor, as of `since`.
    private var lastHeight = 0
    private var since: Time = 0
    private var moves = 0
    private(set) var motion = Motion.none
    var hasPower = true { didSet { if !hasPower { move(.none) } } }
    /// Something low in the doorway, which the door meets near the floor and the beam misses.
    var isBlocked = false
    /// Someone or something in the beam. The opener's own protection sees it.
    var beamBrokenAt: Time? { didSet { if beamBrokenAt != nil, motion == .down { move(.up) } } }
    /// What the next press does, where that stands for an order of Security+ and not for the button.
    var orderedMotion: Motion?
    var onChange: () -> Void = {}

    init(world: World) {
        self.world = world
        (travel, stopsWhileClosing) = (world.between(10 * second, 14 * second), world.chance(0.3))
    }

    var height: Int { lastHeight + (motion == .up ? 1 : motion == .down ? -1 : 0) * (world.now - since) }
    var position: Double { Double(height) / Double(travel) }
    var isClosed: Bool { height == 0 && motion == .none }
    var isAtRestOpen: Bool { height == travel && motion == .none }
    /// The magnets reach a few centimetres.
    var touchesBottom: Bool { height < 300 }
    var isBelowCeilingSensor: Bool { height > travel * 4 / 5 }
    var touchesTop: Bool { height > travel - 300 }

    /// A rising door stops, a falling one reverses or stops, and a standing one goes the other way.
    func press() {
        guard hasPower else { return }
        if let orderedMotion { return orderedMotion == .down && beamBrokenAt != nil ? () : move(orderedMotion) }
        switch motion {
        case .up: move(.none)
        case .down: move(stopsWhileClosing ? .none : .up)
        case .none:
            let rises = height == 0 || stopsWhileClosing && wasLastLowered
            if rises { move(.up) } else if beamBrokenAt == nil { move(.down) }
        }
    }

    private func move(_ new: Motion) {
        (lastHeight, since, motion) = (height, world.now, new)
        if new != .none { wasLastLowered = new == .down }
        moves += 1
        for mark in [0, 299, 300, travel / 6, travel - 300, travel - 299, travel] {
            let distance = new == .up ? mark - lastHeight : lastHeight - mark
            guard new != .none, distance > 0 || distance == 0 && mark == (new == .up ? travel : 0) else { continue }
            world.after(distance) { [self, mine = moves] in if mine == moves { pass(mark) } }
        }
        onChange()
    }

    private func pass(_ mark: Int) {
        if mark == 0 || mark == travel { return move(.none) }
        if mark == travel / 6, motion == .down, isBlocked { return move(.up) }
        onChange()
    }
}
