import HubCore
import StandIns

/// A board's line to an opener that speaks Security+ 2.0, and to the opener's beam and light.
final class SecurityPlus {
    enum Status { case open, closed, stopped, opening, closing }

    /// The opener's light stays on this long after it has run, and some openers power their beam only meanwhile.
    private static let wakefulTime = 270 * second

    var onStatus: (Status, _ position: Double) -> Void = { _, _ in }
    private(set) var isSynced = false
    private let node: ESPHomeNode
    private let opener: Opener
    private let coil: Coil
    private let obstruction: NodeStandIn.Part
    private let light: NodeStandIn.Part
    private let hasBeam: Bool
    private let beamSleeps: Bool
    private var (lastRanAt, lastStatusAt, boots) = (-day, 0, 0)

    private var world: World { node.world }

    init(_ node: ESPHomeNode, light: String, opener: Opener, coil: Coil, hasBeam: Bool) {
        (self.node, self.opener, self.coil, self.hasBeam) = (node, opener, coil, hasBeam)
        beamSleeps = node.world.chance(0.5)
        obstruction = node.api.add(.binarySensor, "Obstruction", ["class": "problem"])
        self.light = node.api.add(.light, light, ["modes": [1]])
        self.light.onOrder = { [self] in if $0.flag("state") { world.after(100, switchLightOn) } }
    }

    /// The opener answers a board that has just started within seconds, or now and then only after many tries.
    func boot(then synced: @escaping () -> Void) {
        (isSynced, boots) = (false, boots + 1)
        world.after(world.between(second, world.chance(0.7) ? 4 * second : 40 * second)) { [self, mine = boots] in
            guard mine == boots, node.link.hasPower else { return }
            isSynced = true
            query()
            readBeam()
            world.after(lastStatusAt - world.now + 500, synced)
        }
    }

    /// The opener ignores an order to do what it is doing, and one to close while it rises.
    func order(_ motion: Opener.Motion) {
        let isDone = motion == opener.motion || motion == .up && opener.isAtRestOpen
        guard isSynced, !isDone, motion != .down || opener.motion == .none && !opener.isClosed else { return }
        opener.orderedMotion = motion
        toggle()
        opener.orderedMotion = nil
    }

    func toggle() { if isSynced { coil.set(true, for: 40) } }

    func openerChanged() {
        switchLightOn()
        query()
    }

    func query() {
        let status: Status =
            switch opener.motion {
            case .up: .opening
            case .down: .closing
            case .none: opener.isClosed ? .closed : opener.isAtRestOpen ? .open : .stopped
            }
        lastStatusAt = max(lastStatusAt, world.now + world.between(50, 250))
        world.after(lastStatusAt - world.now) { [self, position = opener.position] in
            if node.link.hasPower, isSynced { onStatus(status, position) }
        }
    }

    func readBeam() {
        guard hasBeam, !beamSleeps || light.state["state"] == true else { return }
        obstruction.state = ["state": .bool(opener.beamBrokenAt != nil)]
    }

    private func switchLightOn() {
        lastRanAt = world.now
        light.state = ["state": true]
        world.after(200, readBeam)
        world.after(Self.wakefulTime) { [self, mine = lastRanAt] in if mine == lastRanAt { light.state = [:] } }
    }
}
