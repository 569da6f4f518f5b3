/// A ratgdo with the MQTT firmware. It has one button, and publishes a state only when that changes.
final class Ratgdo {
    private enum Door: String { case unknown, open, closed, stopped, opening, closing }
    private enum Beam: String { case unknown, clear, obstructed }

    /// How a dry contact is read: on an edge only, and not within 300 ms of the last change that counted.
    private struct LimitSwitch {
        var isClosed = false
        var changedAt = -day

        mutating func take(_ reading: Bool, at now: Time) {
            if now - changedAt > 300, reading != isClosed { (isClosed, changedAt) = (reading, now) }
        }
    }

    /// The opener's light stays on this long after it has run, and some openers power their beam only meanwhile.
    private static let wakefulTime = 270 * second

    private let topic: String
    private let coil: Coil
    private let opener: Opener
    private let link: Link
    private let usesDryContacts: Bool
    private let hasBeam: Bool
    private let beamSleeps: Bool
    private var (door, publishedDoor) = (Door.unknown, Door.unknown)
    private var (beam, publishedBeam) = (Beam.unknown, Beam.unknown)
    private var (bottom, top) = (LimitSwitch(), LimitSwitch())
    private var (connectedAt, lastRanAt, lastStatusAt) = (0, -day, 0)
    private var obeysCommands = false

    /// Whether what it says now passes for the state that it sends on connecting, or in answer to a query.
    var isGreeting: Bool { !link.isConnected || world.now - connectedAt <= 20 * second }
    var takesDoorForClosed: Bool { usesDryContacts && bottom.isClosed }

    /// Only the opener's light wakes the beam, and dry contacts cannot switch that.
    var hasBeamThatCannotBeWoken: Bool { usesDryContacts && !isBeamAwake }

    private var world: World { link.world }
    private var isLightOn: Bool { world.now - lastRanAt < Self.wakefulTime }
    private var isBeamAwake: Bool { hasBeam && (!beamSleeps || isLightOn) }

    /// Without `limitSwitches` it speaks Security+ 2.0, and the opener tells it where the door is.
    init(
        _ topic: String, coil: Coil, opener: Opener, limitSwitches: (bottom: Reed, top: Reed)?, hasBeam: Bool,
        network: Network
    ) {
        (self.topic, self.coil, self.opener, self.hasBeam) = (topic, coil, opener, hasBeam)
        (usesDryContacts, beamSleeps) = (limitSwitches != nil, network.world.chance(0.5))
        link = Link(
            topic, on: network,
            will: .init(topic: "\(topic)/status/availability", payload: "offline", isRetained: false),
            keepAlive: minute, longestReconnect: 15 * second)
        coil.isReachable = { [link] in link.isConnected }
        link.onConnect = connected
        link.onPowerLoss = forgetEverything
        for part in ["door", "light", "lock"] {
            link.subscribe("\(topic)/command/\(part)") { self.obey($0.text, part: part) }
        }
        guard let limitSwitches else { return }
        limitSwitches.bottom.onChange = { self.read(limitSwitches.bottom, into: \.bottom) }
        limitSwitches.top.onChange = { self.read(limitSwitches.top, into: \.top) }
    }

    func openerChanged() {
        switchLightOn()
        hearFromOpener()
    }

    private func switchLightOn() {
        // A beam that is waking looks broken for a moment.
        if !isBeamAwake, world.chance(0.3) { world.after(20, blip) }
        let wasOn = isLightOn
        lastRanAt = world.now
        world.after(200, readBeam)
        if !wasOn { reportLight() }
    }

    /// Only a board that talks to the opener knows of its light.
    private func reportLight() {
        guard !usesDryContacts else { return }
        link.publish("\(topic)/status/light", isLightOn ? "on" : "off", retain: true)
        func awaitDarkness() {
            guard isLightOn else { return reportLight() }
            world.after(lastRanAt + Self.wakefulTime - world.now, awaitDarkness)
        }
        if isLightOn { awaitDarkness() }
    }

    func readBeam() {
        guard isBeamAwake, link.hasPower else { return }
        beam = opener.beamBrokenAt == nil ? .clear : .obstructed
        publishChanges()
    }

    /// The board sees the beam broken, and the opener does not.
    func blip() {
        guard isBeamAwake, link.hasPower else { return }
        beam = .obstructed
        publishChanges()
        world.after(100, readBeam)
    }

    private func connected() {
        connectedAt = world.now
        link.publish("\(topic)/status/availability", "online", retain: true)
        if !usesDryContacts { link.publish("\(topic)/status/lock", "unlocked", retain: true) }
        hearFromOpener()
        readBeam()
        publishChanges()
    }

    private func forgetEverything() {
        (door, publishedDoor, beam, publishedBeam) = (.unknown, .unknown, .unknown, .unknown)
        (bottom, top, obeysCommands) = (LimitSwitch(), LimitSwitch(), false)
    }

    private func obey(_ command: String, part: String) {
        // To be safe from retained commands, it ignores all for 10 s after connecting, until it has once obeyed.
        obeysCommands = obeysCommands || world.now - connectedAt >= 10 * second
        guard obeysCommands else { return }
        let presses =
            switch command {
            case "open": door != .open && door != .opening
            case "close": door != .closed && door != .closing
            case "stop": door == .opening || door == .closing
            default: command == "toggle"
            }
        if part == "light", command == "on", !usesDryContacts { world.after(100, switchLightOn) }
        if presses, part == "door" { coil.set(true, for: usesDryContacts ? 500 : 40) }
        guard command == "query" else { return }
        (door, beam) = (bottom.isClosed ? .closed : top.isClosed ? .open : .unknown, .unknown)
        publishChanges()
        hearFromOpener()
        world.after(50, readBeam)
    }

    private func read(_ reed: Reed, into limit: ReferenceWritableKeyPath<Ratgdo, LimitSwitch>) {
        guard link.hasPower else { return }
        let (wasAtBottom, wasAtTop) = (bottom.isClosed, top.isClosed)
        self[keyPath: limit].take(reed.readsClosed, at: world.now)
        door = bottom.isClosed ? .closed : top.isClosed ? .open : wasAtTop ? .closing : wasAtBottom ? .opening : door
        publishChanges()
    }

    private func hearFromOpener() {
        guard !usesDryContacts else { return }
        let status: Door =
            switch opener.motion {
            case .up: .opening
            case .down: .closing
            case .none: opener.isClosed ? .closed : opener.isAtRestOpen ? .open : .stopped
            }
        lastStatusAt = max(lastStatusAt, world.now + world.between(50, 250))
        world.after(lastStatusAt - world.now) { [self] in
            guard link.hasPower else { return }
            door = status
            publishChanges()
        }
    }

    /// The firmware waits here while it reconnects. A change that it sends before noticing the loss is gone for good.
    private func publishChanges() {
        guard link.believesItIsConnected else { return }
        if exchange(&publishedDoor, with: door) != door {
            link.publish("\(topic)/status/door", door.rawValue, retain: true)
        }
        if exchange(&publishedBeam, with: beam) != beam {
            link.publish("\(topic)/status/obstruction", beam.rawValue, retain: true)
        }
    }
}
